#include "agent/unwind/unwind.h"

#include "agent/modules/image.h"
#include "agent/unwind/step.h"

/* Bounds a walk through frames that are not shown, which a corrupt stack could make endless. */
enum { MAX_UNSHOWN_FRAMES = 64, MAX_SEARCHED_FRAMES = 256 };

/* The archive gathers its code in one section, for which the linker defines these. */
extern XA_HIDDEN const char archive_start[] __asm__("__start_xa_text") __attribute__((weak));
extern XA_HIDDEN const char archive_end[] __asm__("__stop_xa_text") __attribute__((weak));

struct range {
  uintptr_t start, size;
};

static struct range agent_code(void) {
  uintptr_t start = (uintptr_t)archive_start;
  uintptr_t end = (uintptr_t)archive_end;
  if (start != end) return (struct range){start, end - start};
  static _Atomic(const struct xa_module *) own_module; /* Cannot be unloaded under us. */
  const struct xa_module *module = own_module;
  if (!module) own_module = module = xa_module_at((uintptr_t)agent_code);
  if (!module || module->id == XA_EXECUTABLE_ID) return (struct range){0};
  return (struct range){module->start, module->end - module->start};
}

static void begin(struct xa_walk *walk, bool interrupted) {
  walk->interrupted = interrupted;
  walk->module = NULL;
  walk->stack = xa_peeker_for_stack(walk->registers.values[xa_sp_register]);
  xa_walk_locate(walk);
}

static enum xa_step advance(struct xa_walk *walk) {
  enum xa_step step = xa_walk_step(walk);
  if (step == XA_STEP_MADE) xa_walk_locate(walk);
  return step;
}

static struct xa_unwound record(struct xa_walk *walk, xa_frame *frames, size_t capacity) {
  struct range agent = agent_code();
  size_t count = 0;
  for (size_t steps = 0; steps - count < MAX_UNSHOWN_FRAMES; steps++) {
    const struct xa_module *module = walk->module;
    uintptr_t address = walk->address;
    enum xa_step step = advance(walk);
    /* Past the leaf, an address that is not known to be code may be any rubbish. */
    bool is_code = module && (step != XA_STEP_LOST || xa_image_segment_at(module, address, PF_X));
    if ((is_code || steps == 0) && address - agent.start >= agent.size) {
      if (count == capacity) break;
      frames[count++] = xa_frame_in(module, address);
    }
    if (step != XA_STEP_MADE) return (struct xa_unwound){count, step == XA_STEP_LOST};
  }
  return (struct xa_unwound){count, true};
}

struct xa_unwound xa_unwind_from(const void *return_address, xa_frame *frames, size_t capacity) {
  struct xa_walk walk = {0};
  xa_registers_capture(&walk.registers);
  begin(&walk, false);
  uintptr_t call = xa_code_address((uintptr_t)return_address) - 1;
  for (int steps = 0; steps < MAX_UNSHOWN_FRAMES; steps++) {
    if (walk.address == call) return record(&walk, frames, capacity);
    if (advance(&walk) != XA_STEP_MADE) break;
  }
  if (capacity == 0) return (struct xa_unwound){0, true};
  frames[0] = xa_frame_in(xa_module_at(call), call);
  return (struct xa_unwound){1, true};
}

struct xa_unwound xa_unwind_signal(const void *context, xa_frame *frames, size_t capacity) {
  struct xa_walk walk = {0};
  xa_registers_from_context(&walk.registers, context);
  begin(&walk, true);
  return record(&walk, frames, capacity);
}

bool xa_unwind_call_is_gone(uintptr_t sp, uintptr_t return_address, bool may_guess) {
  struct xa_walk walk = {0};
  xa_registers_capture(&walk.registers);
  begin(&walk, false);
  for (int steps = 0; steps < MAX_SEARCHED_FRAMES && advance(&walk) == XA_STEP_MADE; steps++) {
    uintptr_t reached = walk.registers.values[xa_sp_register];
    if (reached > sp) return may_guess || !walk.has_guessed;
    if (reached == sp && xa_code_address(walk.registers.pc) == xa_code_address(return_address))
      return false;
  }
  return false;
}
