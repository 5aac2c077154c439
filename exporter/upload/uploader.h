/* Takes finished profiles to the output folder and the collector. It owns no thread and never
 * blocks on the network, so the thread that collects windows can drive it.
 * Context: one thread at a time, and the same descriptor table from one suspend to the next. */
#pragma once

#include <stdint.h>

#include "exporter/profile/profile.h"
#include "settings/settings.h"

struct xa_uploader;

/* Opens nothing and loads nothing, so any thread may call it. `settings` must outlive it. Call it
 * before the host can fork: it registers the fork handlers that keep libcurl sound in a child.
 * `after_load`, if not NULL, runs once libcurl is ready, if uploads may use TLS: the time to
 * register the final flush with atexit again, so that it runs before the TLS library cleans up.
 * NULL if memory ran out. */
struct xa_uploader *xa_uploader_new(const struct xa_settings *settings, void (*after_load)(void));
void xa_uploader_free(struct xa_uploader *uploader);

/* Whether an upload needs the TLS library, if only to load libcurl, and so must come before that
 * library's exit handler. Ask when exit begins. Context: any thread; takes the loader's lock. */
bool xa_uploader_may_use_tls(const struct xa_uploader *uploader);

/* Writes the file now and queues the upload; keeps nothing of `profile`. Tags and the file's name
 * come from its comments XA_KEY_RUNTIME_ID, XA_KEY_PROCESS_ID and XA_KEY_PROFILE_SEQ. */
void xa_uploader_submit(struct xa_uploader *uploader, const struct xa_profile *profile);

/* Moves the queue on, waiting at most 20 ms for the network. Returns the monotonic time at which to
 * call again, which may have passed already, or XA_NEVER if the queue is empty. */
int64_t xa_uploader_pump(struct xa_uploader *uploader);

/* Cuts a backoff short. */
void xa_uploader_retry_now(struct xa_uploader *uploader);

/* Tries what is queued at once, without backoff, until the monotonic deadline or the first failure.
 * True if nothing is left. */
bool xa_uploader_drain(struct xa_uploader *uploader, int64_t deadline_ns);

/* Closes every descriptor and keeps the queue. Call it before the driving thread ends. */
void xa_uploader_suspend(struct xa_uploader *uploader);

/* Profiles that were dropped, refused or not written since the last call. */
uint64_t xa_uploader_take_losses(struct xa_uploader *uploader);

/* In a forked child, before any other call: forgets the parent's queue, whatever the parent was
 * doing, and touches no descriptor. Context: wherever free may be called. */
void xa_uploader_reset_in_child(struct xa_uploader *uploader);
