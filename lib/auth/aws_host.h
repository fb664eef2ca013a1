/* The names of Amazon's servers. */
#pragma once

/*
 * "SERVICE.REGION.amazonaws.com", or what it is in the region's partition or under
 * AWS_USE_FIPS_ENDPOINT. STS has a server of no region, for which `region` is NULL. To be freed.
 */
char *aws_host(const char *service, const char *region);
