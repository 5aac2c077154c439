#include "sidecar/intake/multipart.h"

#include <criterion/criterion.h>
#include <string.h>

#include "base/buffer.h"

#define TYPE "multipart/form-data; boundary=b"
#define PART(name) "--b\r\nContent-Disposition: form-data; name=\"" name "\"\r\n\r\n"

/* The parts as "name/filename=content;", or the fault. */
static const char *parsed(const char *type, const char *body) {
  static struct xa_buffer shape;
  struct xa_form form;
  struct xa_fault fault;
  xa_buffer_free(&shape);
  if (!xa_form_parse(&form, type, body, strlen(body), &fault)) {
    form.count = 0;
    xa_buffer_printf(&shape, "%d", fault.status);
  }
  for (const struct xa_part *part = form.parts; part < form.parts + form.count; part++) {
    xa_buffer_printf(&shape, "%s/%s=%.*s;", part->name, part->filename, (int)part->size,
                     part->content);
  }
  return shape.data;
}

Test(multipart, contents_are_exact) {
  cr_expect_str_eq(parsed(TYPE, PART("a") "\r\n" PART("b") "x--b\r\n\r\n--b--"),
                   "a/=;b/=x--b\r\n;");
}

Test(multipart, takes_every_spelling_that_the_standard_allows) {
  cr_expect_str_eq(parsed("Multipart/Form-Data;charset=\"a;b\"; BOUNDARY=\"b c\"",
                          "preamble\r\n--b c \t\r\ncontent-type: text/plain\r\n"
                          "content-disposition:form-data;filename=\"x; name=y\";name=n\r\n\r\n"
                          "1\r\n--b c--\r\nepilogue"),
                   "n/x; name=y=1;");
}

Test(multipart, every_truncation_is_refused) {
  const char body[] = PART("a") "1\r\n" PART("b") "2\r\n--b--";
  struct xa_form form;
  struct xa_fault fault;
  for (size_t size = 0; size < strlen(body); size++) {
    cr_expect_not(xa_form_parse(&form, TYPE, body, size, &fault), "%zu bytes", size);
  }
  cr_expect(xa_form_parse(&form, TYPE, body, strlen(body), &fault));
}

Test(multipart, refuses_names_that_could_not_be_passed_on) {
  cr_expect_str_eq(parsed(TYPE, PART("") "\r\n--b--"), "400");
  cr_expect_str_eq(parsed(TYPE, PART("a\nb") "\r\n--b--"), "400");
  cr_expect_str_eq(parsed(TYPE, PART("a\\\"b") "\r\n--b--"), "400");
  cr_expect_str_eq(parsed(TYPE, PART("\xff") "\r\n--b--"), "400");
}

Test(multipart, needs_its_content_type_and_boundary) {
  cr_expect_str_eq(parsed(NULL, "--b--"), "415");
  cr_expect_str_eq(parsed("multipart/form-data", "--b--"), "400");
  cr_expect_str_eq(parsed("multipart/form-data; boundary=\"b", "--b--"), "400");
}

Test(multipart, refuses_too_many_parts) {
  struct xa_buffer body = {0};
  for (int i = 0; i <= XA_MOST_PARTS; i++) xa_buffer_printf(&body, PART("a") "\r\n");
  xa_buffer_printf(&body, "--b--");
  cr_expect_str_eq(parsed(TYPE, body.data), "413");
  xa_buffer_free(&body);
}
