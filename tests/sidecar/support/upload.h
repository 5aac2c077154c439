/* Uploads with known contents, in the shapes that different clients give them. */
#pragma once

#include "base/buffer.h"
#include "tests/sidecar/support/server.h"

/* Window N covers minute N after this time, in Unix seconds. */
#define XT_EPOCH INT64_C(1790000000)

enum xt_packing { XT_GZIP, XT_ZSTD, XT_PLAIN };

struct xt_bytes {
  const char *data;
  size_t size;
};

/* A profile with one sample, on the stack main;work, whose every value is `value`. */
struct xt_upload {
  const char *service;      /* By default "shop". */
  const char *process;      /* Its runtime id; by default "a". */
  int window;               /* Also its profile_seq. */
  int64_t value;            /* By default 1. */
  const char *const *types; /* By default the agent's for calls, CPU and the heap. */
  const char *comment;      /* One more. */
  const char *tags;         /* More, with a comma in front. */
  size_t padding;           /* Bytes that do not compress, at least. */
  bool is_foreign;          /* Has none of our agent's comments. */
  bool is_instant;          /* Has no duration. */
  enum xt_packing packing;
  const char *headers;
};

struct xt_form_part {
  const char *name; /* NULL ends a list. */
  struct xt_bytes content;
};

#define XT_FORM_TYPE "Content-Type: multipart/form-data; boundary=XtBoundary\r\n"
#define XT_PARTS(...) ((const struct xt_form_part[]){__VA_ARGS__, {0}})

struct xt_bytes xt_text(const char *text);
struct xt_bytes xt_pack(struct xt_bytes plain, enum xt_packing packing);
struct xt_bytes xt_form(const struct xt_form_part *parts);

/* Each takes fields of struct xt_upload. xt_upload_ok() fails the test unless it is accepted. */
#define xt_pprof(...) xt_make_pprof(&(struct xt_upload){__VA_ARGS__})
#define xt_event(...) xt_make_event(&(struct xt_upload){__VA_ARGS__})
#define xt_upload(server, ...) xt_send_upload(server, &(struct xt_upload){__VA_ARGS__})
#define xt_upload_ok(server, ...) xt_accepted(xt_upload(server, __VA_ARGS__))
struct xt_bytes xt_make_pprof(const struct xt_upload *upload);
struct xt_bytes xt_make_event(const struct xt_upload *upload);
struct xt_answer xt_send_upload(const struct xt_sidecar *server, const struct xt_upload *upload);
void xt_accepted(struct xt_answer answer);

/* Posts to the intake. `headers` should have a Content-Type. */
struct xt_answer xt_post(const struct xt_sidecar *server, const char *headers,
                         struct xt_bytes body);
