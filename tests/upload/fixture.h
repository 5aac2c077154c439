/* An uploader in the test's own process, and profiles to give it. */
#pragma once

#include "exporter/upload/uploader.h"
#include "tests/support/support.h"

#define FIXTURE_RUNTIME_ID "0a1b2c3d-0000-4000-8000-000000000000"

struct fixture {
  struct xa_settings settings;
  struct xa_uploader *uploader;
  const char *log;
  int submitted;
};

extern struct fixture fixture;

/* Takes the settings. The period is short, and so is the backoff. */
#define start_uploader(...) \
  start_uploader_with(XT_LIST("PROFILING_UPLOAD_PERIOD=10ms", __VA_ARGS__))
void start_uploader_with(const char *const *environment);

/* Has every sample type, and no sample. Each has the next profile_seq. */
struct xa_profile *empty_profile(void);

/* `stack` is "root;leaf". Labels are "key=text" or "key#number", and may be NULL. */
void add_sample(struct xa_profile *profile, const char *type, int64_t value, const char *stack,
                const char *const *labels);

/* Submits and frees. */
void submit(struct xa_profile *profile);

/* Submits a profile with one sample. */
void submit_one(void);

/* Drives the uploader as the agent does, until the condition holds or the queue is empty. */
#define pump_until(condition) xt_wait_until(pump_once() || (condition))
#define pump_all() pump_until(false)

/* True if the queue is empty. */
bool pump_once(void);

size_t warning_count(void);
