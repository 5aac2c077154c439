/* The optional API of xray-agent, for C and C++. A program is profiled without it.
 *
 * Any thread may call these functions, and they are safe when the agent is off. None changes errno:
 * those that can fail return 0 or a negative errno value. */
#ifndef XRAY_AGENT_H
#define XRAY_AGENT_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

/* The library's version, such as "0.1.0". */
const char *xray_agent_version(void);

/* Ends the current window now, and waits until its profile is written and its upload has been
 * tried. Not for signal handlers.
 *   -ENOTSUP    the agent is off, or has no threads
 *   -EIO        the profile could not be made or delivered; an upload may still be retried
 *   -ETIMEDOUT  PROFILING_UPLOAD_TIMEOUT passed; the work goes on in the background */
int xray_agent_flush(void);

/* Stop and restart recording in the whole process. They do not nest. Windows still go out, and
 * blocks that are freed still leave the live heap. Not for signal handlers. */
void xray_agent_pause(void);
void xray_agent_resume(void);

/* Puts the label `key`=`value` on this thread's samples from now on; a NULL or empty value removes
 * it. Both strings are copied. A process may use 8 keys with 200 values each: later values are
 * recorded as "[other]". Takes no lock.
 *   -EINVAL  the key is empty, longer than 63 bytes, or one that the agent uses itself
 *   -ENOSPC  there is no room for another key */
int xray_agent_set_label(const char *key, const char *value);

/* Removes all of this thread's labels. */
void xray_agent_clear_labels(void);

/* All of a thread's labels as one value, for tasks that move between threads. It stays valid for
 * the life of the process and need not be freed. 0 is no labels. */
typedef uint32_t xray_agent_labels;
xray_agent_labels xray_agent_save_labels(void);
void xray_agent_restore_labels(xray_agent_labels labels);

/* Puts a trace's span ids on this thread's slow calls and CPU samples. Zeros remove them. */
void xray_agent_set_span(uint64_t span_id, uint64_t local_root_span_id);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif /* XRAY_AGENT_H */
