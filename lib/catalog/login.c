#include "catalog/login.h"

#include <stdlib.h>

#include "auth/aws.h"
#include "auth/google.h"
#include "auth/oauth.h"
#include "auth/sigv4.h"

struct login {
	enum catalog_login kind;
	struct google_auth *google;
	const char *project; /* to bill, where google_signer names none */
	struct aws_scope aws;
	char *region;

	/* For OAuth2. */
	char *token_url, *client_id;
	struct oauth_client client;
	struct token_source *tokens;
};

static struct slice host_of(const char *url)
{
	const char *host = strstr(url, "://") + strlen("://");

	return (struct slice){host, strcspn(host, ":/")};
}

static bool is_amazon(struct slice host)
{
	return slice_ends(slice_without_suffix(host, ".cn"), ".amazonaws.com") ||
	       slice_ends(host, ".amazonaws.eu");
}

static enum catalog_login choose(struct slice host)
{
	if (env_text(TOKEN_VARIABLE) && env_text(CLIENT_VARIABLE))
		die_usage("both " TOKEN_VARIABLE " and " CLIENT_VARIABLE
			  " are set; choose with --login");
	if (env_text(TOKEN_VARIABLE) || env_text(CLIENT_VARIABLE))
		return env_text(TOKEN_VARIABLE) ? LOGIN_BEARER : LOGIN_OAUTH2;
	if (slice_ends(host, ".googleapis.com"))
		return LOGIN_GOOGLE;
	if (is_amazon(host) && slice_starts(host, "glue."))
		return LOGIN_GLUE;
	return is_amazon(host) && slice_starts(host, "s3tables.") ? LOGIN_S3TABLES : LOGIN_NONE;
}

static void open_oauth2(struct login *login, const struct catalog_options *options, const char *url)
{
	const char *client = env_text(CLIENT_VARIABLE),
		   *colon = client ? strchr(client, ':') : NULL;

	if (!colon)
		die_usage("set " CLIENT_VARIABLE " to the client's ID:SECRET");
	login->client_id = slice_dup((struct slice){client, colon - client});
	login->token_url = options->token_url ? xstrdup(options->token_url)
					      : xformat("%s/v1/oauth/tokens", url);
	login->client = (struct oauth_client){login->token_url, login->client_id, colon + 1,
					      .scope = options->scope ? options->scope : "catalog"};
	login->tokens = oauth_source_new(&login->client);
}

/* Google's catalog wants a project even of a service account. */
static void open_google(struct login *login, enum auth_mode mode)
{
	struct error err;

	if (!(login->google = google_auth_open(mode, &err)))
		die("%s", err.message);
	if (!google_billed_project(login->google))
		login->project = google_project(login->google);
}

/* Amazon's hosts are SERVICE.REGION.amazonaws.com. */
static void open_aws(struct login *login, enum auth_mode mode, struct slice host)
{
	struct error err;
	struct slice region = {0};

	if (!(login->aws.auth = aws_auth_open(mode, &err)))
		die("%s", err.message);
	if (is_amazon(host) && slice_split(&host, '.', &region))
		slice_split(&host, '.', &region);
	else if (aws_region(login->aws.auth))
		region = slice_of(aws_region(login->aws.auth));
	else
		die_usage("the catalog's host names no region; set AWS_REGION");
	login->aws.region = login->region = slice_dup(region);
	login->aws.service = login->kind == LOGIN_GLUE ? "glue" : "s3tables";
}

struct login *login_open(const struct catalog_options *options, const char *url)
{
	struct login *login = NEW(struct login);

	login->kind = options->login ? options->login : choose(host_of(url));
	if ((options->token_url || options->scope) && login->kind != LOGIN_OAUTH2)
		die_usage("--token-url and --scope are for OAuth2; set " CLIENT_VARIABLE);
	if (login->kind == LOGIN_BEARER && !env_text(TOKEN_VARIABLE))
		die_usage("set " TOKEN_VARIABLE " to the token");
	if (login->kind == LOGIN_OAUTH2)
		open_oauth2(login, options, url);
	if (login->kind == LOGIN_GOOGLE)
		open_google(login, options->auth);
	if (login->kind >= LOGIN_GLUE)
		open_aws(login, options->auth, host_of(url));
	return login;
}

void login_close(struct login *login)
{
	if (login->google)
		google_auth_free(login->google);
	if (login->aws.auth)
		aws_auth_free(login->aws.auth);
	token_source_free(login->tokens);
	free(login->region);
	free(login->token_url);
	free(login->client_id);
	free(login);
}

void login_describe(const struct login *login, struct buf *identity)
{
	token_describe(identity, login->kind == LOGIN_BEARER ? env_text(TOKEN_VARIABLE) : NULL);
	token_describe(identity, login->client.id);
	token_describe(identity, login->client.scope);
	token_describe(identity, login->token_url);
	token_describe(identity, login->project);
	if (login->google)
		google_auth_describe(login->google, identity);
	if (login->aws.auth)
		aws_auth_describe(login->aws.auth, identity);
}

void login_prepare(struct login *login, const char *token, struct http_request *request)
{
	struct error unused;

	if (login->kind >= LOGIN_GLUE) {
		sigv4_hash_body(request, &unused);
		request->signer = aws_signer(&login->aws);
		request->tls = aws_tls(login->aws.auth);
	} else if (login->kind == LOGIN_GOOGLE) {
		if (login->project)
			http_header_add(&request->headers, "x-goog-user-project: %s",
					login->project);
		request->signer = google_signer(login->google);
	} else if (token || login->kind == LOGIN_BEARER) {
		http_header_add(&request->headers, "Authorization: Bearer %s",
				token ? token : env_text(TOKEN_VARIABLE));
	} else if (login->kind == LOGIN_OAUTH2) {
		request->signer = token_signer(login->tokens);
	}
}

const char *login_advice(const struct login *login)
{
	return login->kind == LOGIN_NONE ? "; to log in, set " TOKEN_VARIABLE " or " CLIENT_VARIABLE
					   ", or give --login"
					 : "";
}
