/* Names stay text, the policy holds, the token is asked for, and errors are shown. */
#include "tests/web/support/browser.h"
#include "tests/web/support/shop.h"

#define TOKEN "a-token-for-this-test-alone"
#define MARKUP "<img src=x onerror=alert(1)>"
#define NAME "std::map<a&b, \"c\">::operator<<(</script>" MARKUP "%20#'\xc3\xa9)"

static void upload_markup(const struct xt_sidecar *server) {
  for (int window = 0; window < XT_SHOP_WINDOWS; window++) {
    struct xa_profile *profile = xt_blank_window(1, window);
    xt_put(profile, XA_TYPE_WALL_TIME, "__proto__;constructor;" NAME, XA_SECOND, "<b>=" MARKUP);
    xt_put_latency(profile, NAME, 1000, 1000);
    xt_put_slow_call(profile, "__proto__;" NAME, 1, 0, XA_SECOND);
    xt_put_live(profile, "__proto__;" NAME, (window + 1) << 20, 100000, 0);
    xa_profile_add_comment(profile,
                           "lost_"
                           "<i>"
                           "=1");
    xt_upload_profile(server, profile);
  }
  xt_upload_ok(server, .service = "<marquee>", .tags = ",host:<u>,version:<s>");
}

static void expect_no_markup(void) {
  xt_expect_same(xt_js("document.querySelectorAll('.page img, .tooltip img, marquee, u, s, body "
                       "script').length"),
                 "0");
}

Test(safety, names_stay_text, .fini = xt_expect_no_complaints) {
  struct xt_sidecar *server = xt_serve();
  upload_markup(server);
  xt_visit(server->url, "");
  const char *tabs[] = {"nav a", "nav a[href*=slow]", "nav a[href*=heap]",
                        "nav a[href*=functions]"};
  for (size_t i = 0; i < XA_LENGTH(tabs); i++) {
    xt_click(tabs[i]);
    xt_expect_shown("main", NAME);
    expect_no_markup();
  }
  xt_choose("label", "<b>=" MARKUP);
  xt_click("#functions .name");
  xt_reopen();
  xt_expect_same(xt_shown("h1 code"), NAME);
  xt_expect_shown(".figures", "Self 8.00 s");
  xt_click(".card-head .more");
  xt_expect_shown("#matches", "1 function matches");
  xt_point((struct xt_spot){"canvas", 0.5, 75});
  xt_expect_same(xt_shown(".tooltip code"), NAME);
  expect_no_markup();

  xt_choose("service", "<marquee>");
  xt_expect_shown(".scope", "of <marquee>");
  expect_no_markup();
}

Test(safety, the_policy_allows_only_the_page_itself) {
  struct xt_sidecar *server = xt_serve();
  struct xt_sidecar *other = xt_serve();
  xt_visit(server->url, "");
  xt_expect_no_complaints();
  const char *attempts[][2] = {
      {"document.body.innerHTML = '<b>'", "require-trusted-types-for"},
      {"document.body.setAttribute('style', 'color: red')", "style-src-attr"},
      {xt_format("new Image().src = '%s/page/icon.svg'", other->url), "img-src"},
      {xt_format("await fetch('%s/api/census')", other->url), "connect-src"},
  };
  for (size_t i = 0; i < XA_LENGTH(attempts); i++) {
    xt_expect_same(xt_js("new Promise(async (done) => { document.onsecuritypolicyviolation ="
                         " (event) => done(event.effectiveDirective); try { %s } catch {} })",
                         attempts[i][0]),
                   attempts[i][1]);
  }
  const char *head = xt_get(server, "/").head;
  xt_expect_contains(head, "default-src 'none'; script-src 'self';");
  xt_expect_contains(head, "frame-ancestors 'none'");
}

Test(safety, the_token_opens_the_page_and_leaves_the_address, .fini = xt_expect_no_complaints) {
  struct xt_sidecar *server = xt_serve(.env = XT_LIST("XRAY_AGENT_TOKEN=" TOKEN));
  const char *paths[] = {"/", "/page/main.js", "/api/census", "/api/timeline", "/api/views/tree"};
  for (size_t i = 0; i < XA_LENGTH(paths); i++) cr_expect_eq(xt_get(server, paths[i]).status, 401);
  server->headers = "Authorization: Bearer " TOKEN "\r\n";
  xt_upload_shop(server, 1);

  /* As a password first, since the cookie would then let that in too. */
  xt_visit(xt_format("http://user:" TOKEN "@%s", server->url + strlen("http://")), "view=slow");
  xt_expect_shown("main", "sync");
  xt_click("nav a[href*=heap]");
  xt_expect_shown("main", "remember");

  struct xt_sidecar *second = xt_serve(.env = XT_LIST("XRAY_AGENT_TOKEN=" TOKEN));
  second->headers = server->headers;
  xt_upload_shop(second, 1);
  xt_visit(second->url, "view=flame&token=" TOKEN);
  xt_expect_same(xt_js("location.search"), "?view=flame&service=shop");
  xt_expect_shown(".summary", "96.0 s");
  xt_expect_same(xt_js("fetch(document.querySelector('a[download]').href).then((r) => r.status)"),
                 "200");
}

Test(safety, errors_are_shown_and_pass) {
  struct xt_sidecar *server = xt_serve_shop(1);
  const char *mistakes[][2] = {
      {"view=pie", "no view called 'pie'"},
      {"from=noon", "from must be like"},
      {"last=ages", "last must be like"},
      {"label=cart", "400: label must be KEY=VALUE"},
  };
  for (size_t i = 0; i < XA_LENGTH(mistakes); i++) {
    xt_visit(server->url, mistakes[i][0]);
    xt_expect_shown("[role=alert]", mistakes[i][1]);
  }

  xt_visit(server->url, "");
  xt_stop_sidecar(server);
  xt_await_shown("[role=alert]", "The server does not answer");
  xt_expect_same(xt_shown(".status"), "Not updating");
  xt_expect_shown("main", "remember");

  server = xt_serve(.data = server->data, .listen = server->url + strlen("http://"));
  xt_upload_profile(server, xt_shop_window(1, XT_SHOP_WINDOWS));
  xt_await_shown(".scope", "9 profiles");
  xt_expect_same(xt_shown("[role=alert]"), "");
}
