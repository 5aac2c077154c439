/* The one object that -lxray_agent adds to a program or a library. Its call keeps the agent linked
 * under --as-needed and pulls it out of the archive, and hands over this module's own sleds. It
 * defines no global name, so it may be linked twice. */

/* The linker defines these if the section exists. */
extern const char __start_xray_instr_map[] __attribute__((weak, visibility("hidden")));
extern const char __stop_xray_instr_map[] __attribute__((weak, visibility("hidden")));

__attribute__((visibility("default"))) void xray_agent_start(const void *begin, const void *end);

/* Before any constructor that the host may declare, whose priorities begin at 101. */
__attribute__((constructor(100))) static void start_xray_agent(void) {
  xray_agent_start(__start_xray_instr_map, __stop_xray_instr_map);
}
