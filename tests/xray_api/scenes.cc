/* A program written for Clang's own runtime. It runs one scene, and prints what it sees. */
#include <execinfo.h>
#include <xray/xray_interface.h>
#include <xray/xray_log_interface.h>

#include <atomic>
#include <cstdio>
#include <cstring>
#include <initializer_list>
#include <thread>

#define TRACED extern "C" [[gnu::noinline]]
#define UNTRACED [[clang::xray_never_instrument]] static

static volatile int sink;

TRACED void leaf() {
  sink = 1;
}

TRACED void branch() {
  leaf();
  sink = 2;
}

TRACED void tail() {
  sink = 3;
  leaf();
}

TRACED [[clang::xray_always_instrument, clang::xray_log_args(1)]] void logged(long value) {
  sink = static_cast<int>(value);
}

/* Both take their arguments in the event's own order: Clang loses one that it has to swap. */
TRACED void custom(const char *text, size_t size) {
  __xray_customevent(text, size);
  sink = 4;
}

TRACED void typed(size_t type, const char *text, size_t size) {
  __xray_typedevent(type, text, size);
  sink = 4;
}

UNTRACED void emit(const char *text, size_t size) {
  custom(text, size);
  typed(7, text, size - 1);
}

static const struct {
  const char *name;
  uintptr_t address;
} functions[] = {
#define FUNCTION(name) {#name, reinterpret_cast<uintptr_t>(name)}
    FUNCTION(leaf), FUNCTION(branch), FUNCTION(tail), FUNCTION(logged)};

UNTRACED const char *name_of(int32_t id) {
  for (const auto &function : functions) {
    if (function.address == __xray_function_address(id)) return function.name;
  }
  return nullptr;
}

UNTRACED int32_t id_of(const char *name) {
  for (auto id = static_cast<int32_t>(__xray_max_function_id()); id > 0; id--) {
    if (name_of(id) && strcmp(name_of(id), name) == 0) return id;
  }
  return 0;
}

UNTRACED void print(int32_t id, XRayEntryType kind) {
  if (name_of(id)) printf("%s:%d ", name_of(id), kind);
}

UNTRACED void print_argument(int32_t id, XRayEntryType kind, uint64_t argument) {
  printf("%s:%d(%d) ", name_of(id), kind, static_cast<int>(argument));
}

/* Clang's runtime may call these two with a misaligned stack. */
#if __has_attribute(force_align_arg_pointer)
#define REALIGNED [[gnu::force_align_arg_pointer]]
#else
#define REALIGNED
#endif

REALIGNED UNTRACED void print_custom(void *data, size_t size) {
  printf("custom(%.*s) ", static_cast<int>(size), static_cast<char *>(data));
}

REALIGNED UNTRACED void print_typed(size_t type, const void *data, size_t size) {
  printf("typed(%zu,%.*s) ", type, static_cast<int>(size), static_cast<const char *>(data));
}

/* Ends a line with what a call returned, and starts the next with the events of branch(). */
UNTRACED void then(int result) {
  printf("=%d\n", result);
  branch();
}

UNTRACED void patching() {
  then(__xray_set_handler(print));
  then(__xray_patch());
  then(__xray_patch());
  then(__xray_unpatch_function(id_of("leaf")));
  then(__xray_unpatch());
  then(__xray_patch_function(id_of("leaf")));
  then(__xray_remove_handler());
  then(__xray_set_handler(nullptr));
}

UNTRACED void limits() {
  __xray_init();
  auto last = static_cast<int32_t>(__xray_max_function_id());
  for (int32_t id : {0, last, last + 1}) {
    int patched = __xray_patch_function(id);
    printf("%d%d%d ", patched, __xray_unpatch_function(id), __xray_function_address(id) != 0);
  }
  static const char first[] = "first", second[] = "second";
  for (const char *name : {first, second, first}) printf("%d", __xray_register_event_type(name));
}

UNTRACED void arguments() {
  __xray_set_handler(print);
  __xray_patch();
  logged(5);
  printf("=%d ", __xray_set_handler_arg1(print_argument));
  logged(6);
  leaf();
  printf("=%d ", __xray_remove_handler_arg1());
  logged(7);
}

UNTRACED void tail_call() {
  __xray_set_handler(print);
  __xray_patch();
  tail();
}

UNTRACED void events() {
  printf("=%d ", __xray_set_customevent_handler(print_custom));
  printf("=%d ", __xray_set_typedevent_handler(print_typed));
  emit("early", 5);
  __xray_patch();
  emit("abc", 3);
  printf("=%d ", __xray_remove_customevent_handler());
  emit("def", 3);
  __xray_unpatch();
  emit("late", 4);
  printf("=%d ", __xray_remove_typedevent_handler());
}

UNTRACED void premain() {
  __xray_set_handler(print);
  branch();
}

UNTRACED void patch_callee(int32_t id, XRayEntryType kind) {
  print(id, kind);
  if (kind == ENTRY && id == id_of("branch")) printf("=%d ", __xray_patch_function(id_of("leaf")));
  if (kind == EXIT) printf("=%d ", __xray_unpatch_function(id));
}

UNTRACED void patching_handler() {
  __xray_set_handler(patch_callee);
  __xray_patch_function(id_of("branch"));
  branch();
  branch();
}

static void *scene_returns_to;

UNTRACED void find_scene(int32_t, XRayEntryType kind) {
  void *frames[32];
  int found = 0;
  for (int i = backtrace(frames, 32); i-- > 0;) found += frames[i] == scene_returns_to;
  printf("%d:%d ", kind, found);
}

UNTRACED void backtraces() {
  scene_returns_to = __builtin_return_address(0);
  __xray_set_handler(find_scene);
  __xray_patch_function(id_of("leaf"));
  branch();
  sink = 5;
}

static XRayEntryType throws_at;

UNTRACED void throw_kind(int32_t, XRayEntryType kind) {
  if (kind == throws_at) throw static_cast<int>(kind);
}

UNTRACED void throwing() {
  void (*volatile may_throw)() = branch;
  __xray_set_handler(throw_kind);
  __xray_patch_function(id_of("leaf"));
  for (XRayEntryType kind : {ENTRY, EXIT, TAIL}) {
    throws_at = kind;
    try {
      may_throw();
      printf("returned");
    } catch (int thrown) {
      printf("caught:%d ", thrown);
    }
  }
}

static long leaf_events[2];
static int32_t leaf_id;

UNTRACED void count(int32_t id, XRayEntryType kind) {
  if (id == leaf_id) leaf_events[kind]++;
}

/* Hot for long enough to be counted, with a handler for the middle third. */
UNTRACED void hot() {
  leaf_id = id_of("leaf");
  __xray_set_handler(count);
  for (int third = 0; third < 3; third++) {
    (third == 1 ? __xray_patch_function : __xray_unpatch_function)(leaf_id);
    for (int burst = 0; burst < 5; burst++) {
      for (int i = 0; i < 20000; i++) leaf();
      std::this_thread::sleep_for(std::chrono::milliseconds(20));
    }
  }
  printf("%ld %ld", leaf_events[ENTRY], leaf_events[EXIT]);
}

/* Patches and changes handlers under a thread that never stops calling. */
UNTRACED void racing() {
  static std::atomic<bool> is_running, is_over;
  static long calls;
  leaf_id = id_of("leaf");
  std::thread caller([] {
    for (is_running = true; !is_over; calls++) branch();
  });
  while (!is_running) std::this_thread::yield();
  for (int i = 0; i < 50; i++) {
    __xray_patch();
    for (int j = 0; j < 1000; j++) __xray_set_handler(j % 2 ? count : nullptr);
    __xray_unpatch();
  }
  is_over = true;
  caller.join();
  printf("%ld", calls);
}

UNTRACED void log_mode() {
  printf("%d", __xray_log_select_mode("xray-fdr") == XRAY_MODE_NOT_FOUND);
  printf("%d", __xray_log_finalize() == XRAY_LOG_UNINITIALIZED);
  __xray_remove_log_impl();
}

int main(int argc, char **argv) {
#define SCENE(name) {#name, name}
  static const struct {
    const char *name;
    void (*play)();
  } scenes[] = {SCENE(patching), SCENE(limits),  SCENE(arguments),        SCENE(tail_call),
                SCENE(events),   SCENE(premain), SCENE(patching_handler), SCENE(backtraces),
                SCENE(throwing), SCENE(hot),     SCENE(racing),           SCENE(log_mode)};
  for (const auto &scene : scenes) {
    if (argc != 2 || strcmp(scene.name, argv[1]) != 0) continue;
    scene.play();
    return 0;
  }
  return 2;
}
