#include "exporter/upload/resolve.h"

#include <string.h>
#include <sys/stat.h>

#include "settings/parse.h"

#define DEFAULT_SOCKET "/var/run/datadog/apm.socket"

static bool use(struct xa_destination *destination, const char *setting, const char *url) {
  const char *problem = url ? xa_address_parse(&destination->address, url) : NULL;
  if (problem) xa_log(XA_LOG_WARN, "%s is ignored: %s", setting, problem);
  return url && !problem;
}

/* Uses and frees `url`. */
static bool use_built(struct xa_destination *destination, const char *setting,
                      struct xa_buffer *url) {
  bool used = !url->failed && use(destination, setting, url->data);
  xa_buffer_free(url);
  return used;
}

static bool is_agentless(const struct xa_settings *settings, const struct xa_backend *backend) {
  if (!settings->agentless) return false;
  if (!backend->agentless_path) {
    xa_log(XA_LOG_WARN, "DD_PROFILING_AGENTLESS is ignored: the back end is %s", backend->name);
  } else if (!settings->api_key) {
    xa_log(XA_LOG_WARN, "DD_PROFILING_AGENTLESS is ignored: DD_API_KEY is not set");
  }
  return backend->agentless_path && settings->api_key;
}

/* People paste the site from their browser. */
static bool use_site(struct xa_destination *destination, const char *site) {
  if (xa_starts_with_word(site, "https://")) site += strlen("https://");
  if (xa_starts_with_word(site, "app.")) site += strlen("app.");
  struct xa_buffer url = {0};
  xa_buffer_printf(&url, "https://intake.profile.%.*s", (int)strcspn(site, "/"), site);
  return use_built(destination, "DD_SITE", &url);
}

/* The host may come with a scheme, a port or brackets, or be a socket. */
static bool use_host(struct xa_destination *destination, const char *host, uint64_t port) {
  const char *scheme_end = strstr(host, "://");
  const char *name = scheme_end ? scheme_end + strlen("://") : host;
  const char *colon = strrchr(name, ':');
  bool bare_ipv6 = *name != '[' && colon != strchr(name, ':');
  bool has_port = colon && !bare_ipv6 && !strchr(colon, ']');
  if (has_port || *name == '/') return use(destination, "DD_AGENT_HOST", host);
  int length = (int)strcspn(name, "/");
  struct xa_buffer url = {0};
  xa_buffer_append(&url, host, (size_t)(name - host));
  xa_buffer_printf(&url, bare_ipv6 ? "[%.*s]:%d%s" : "%.*s:%d%s", length, name,
                   port ? (int)port : destination->backend->default_port, name + length);
  return use_built(destination, "DD_AGENT_HOST", &url);
}

static bool use_agent(struct xa_destination *destination, const struct xa_settings *settings) {
  return use(destination, "DD_TRACE_AGENT_URL", settings->agent_url) ||
         (settings->agent_host &&
          use_host(destination, settings->agent_host, settings->agent_port)) ||
         (settings->agent_port && use_host(destination, "localhost", settings->agent_port));
}

static bool use_default(struct xa_destination *destination) {
  destination->is_default = true;
  struct stat status;
  if (destination->backend->agentless_path && stat(DEFAULT_SOCKET, &status) == 0 &&
      S_ISSOCK(status.st_mode)) {
    return use(destination, "the default socket", DEFAULT_SOCKET);
  }
  return use_host(destination, "localhost", 0);
}

bool xa_resolve_destination(const struct xa_settings *settings,
                            struct xa_destination *destination) {
  *destination = (struct xa_destination){
      .backend = xa_backend(settings->backend),
      .tenant = settings->tenant,
      .basic_auth = settings->basic_auth,
      .bearer_token = settings->bearer_token,
      .ca_file = settings->ca_file,
      .timeout_ns = settings->upload_timeout_ns,
  };
  if (is_agentless(settings, destination->backend)) destination->api_key = settings->api_key;
  if (use(destination, "PROFILING_URL", settings->url)) return true;
  /* Whoever mistyped a URL did not mean the key to go to another place. */
  if (destination->api_key && !settings->url && use_site(destination, settings->site)) return true;

  destination->api_key = NULL;
  destination->direct = true;
  return use_agent(destination, settings) || (!settings->output_dir && use_default(destination));
}
