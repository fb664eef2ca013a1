/* The names of the clouds' servers, as text: no other test can reach the code that forms them. */
#include <stdlib.h>

#include "auth/google.h"
#include "store/s3.h"
#include "tap.h"

static void expect(char *actual, const char *expected)
{
	if (!ok(strcmp(actual, expected) == 0, expected))
		printf("# got %s\n", actual);
	free(actual);
}

static void expect_google(const char *expected)
{
	struct google_service service;
	struct error err;

	google_service_open(&service, "pubsub", "NO_EMULATOR", AUTH_NONE, &err);
	expect(xstrdup(service.url), expected);
	google_service_close(&service);
}

int main(void)
{
	clearenv();
	expect(aws_host("sts", "eu-west-1"), "sts.eu-west-1.amazonaws.com");
	expect(aws_host("sts", "cn-north-1"), "sts.cn-north-1.amazonaws.com.cn");
	expect(aws_host("s3", "eusc-de-east-1"), "s3.eusc-de-east-1.amazonaws.eu");
	expect(aws_host("s3", "us-isob-east-1"), "s3.us-isob-east-1.sc2s.sgov.gov");
	expect(aws_host("sts", NULL), "sts.amazonaws.com");
	expect(s3_bucket_url("raw-1", "us-east-1", NULL),
	       "https://raw-1.s3.us-east-1.amazonaws.com");
	expect(s3_bucket_url("a.b", "eu-west-1", NULL), "https://s3.eu-west-1.amazonaws.com/a.b");
	expect(s3_bucket_url("Old_Logs", "us-east-1", NULL),
	       "https://s3.us-east-1.amazonaws.com/Old_Logs");
	expect(s3_bucket_url("raw", "us-east-1", "127.0.0.1:9000/"), "http://127.0.0.1:9000/raw");
	setenv("AWS_USE_FIPS_ENDPOINT", "true", 1);
	expect(aws_host("sts", NULL), "sts-fips.us-east-1.amazonaws.com");
	expect(aws_host("sts", "us-gov-west-1"), "sts.us-gov-west-1.amazonaws.com");
	expect(aws_host("s3", "us-gov-west-1"), "s3-fips.us-gov-west-1.amazonaws.com");

	expect_google("https://pubsub.googleapis.com");
	setenv("MILLRACE_GOOGLE_ENDPOINT", "{service}.europe-west3.rep.googleapis.com", 1);
	expect_google("https://pubsub.europe-west3.rep.googleapis.com");
	setenv("MILLRACE_GOOGLE_ENDPOINT_PUBSUB", "pubsub-own.p.googleapis.com/", 1);
	expect_google("https://pubsub-own.p.googleapis.com");
	return tap_done();
}
