#include "auth/aws_host.h"

#include "base/options.h"

static const char *domain_of(struct slice region)
{
	static const struct {
		const char *prefix, *domain;
	} partitions[] = {
		{"cn-", "amazonaws.com.cn"},	{"eusc-", "amazonaws.eu"},
		{"us-iso-", "c2s.ic.gov"},	{"us-isob-", "sc2s.sgov.gov"},
		{"us-isof-", "csp.hci.ic.gov"}, {"eu-isoe-", "cloud.adc-e.uk"},
	};

	for (size_t i = 0; i < COUNT(partitions); i++)
		if (slice_starts(region, partitions[i].prefix))
			return partitions[i].domain;
	return "amazonaws.com";
}

/* In GovCloud, the servers for logging in have no other kind. */
static bool has_fips_name(struct slice service, struct slice region)
{
	return !slice_starts(region, "us-gov-") ||
	       !(slice_is(service, "sts") || slice_is(service, "oidc") ||
		 slice_is(service, "portal.sso"));
}

char *aws_host(const char *service, const char *region)
{
	const char *setting = env_text("AWS_USE_FIPS_ENDPOINT");
	bool fips = setting && strcasecmp(setting, "true") == 0;

	if (!region && !fips)
		return xformat("%s.amazonaws.com", service);
	struct slice place = slice_of(region ? region : "us-east-1");

	return xformat("%s%s.%s.%s", service,
		       fips && has_fips_name(slice_of(service), place) ? "-fips" : "", place.data,
		       domain_of(place));
}
