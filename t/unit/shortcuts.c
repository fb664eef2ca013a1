/* Each short cut for the usual case against the long way, on input that is only nearly usual. */
#include <regex.h>
#include <stdlib.h>

#include "base/instant.h"
#include "record/path.h"
#include "record/record.h"
#include "tap.h"
#include "json/write.h"

#define PICK(array) (array)[seeded_random() % COUNT(array)]

static struct error err;

/* Some of these share a slot, and some are one name in two spellings. */
static const char *const names[] = {"from", "file", "path", "p\\u0061th", "",
				    "\\\"", "ts",   "to",   "partition",  "\\u0074s"};
static const char *const plain_names[] = {"from", "file", "path", "", "\"", "ts", "to", "x"};

static void add_random_object(struct buf *text)
{
	buf_add_char(text, '{');
	for (int count = (int)(seeded_random() % 6); count--;) {
		json_put_comma(text);
		buf_printf(text, "\"%s\":%s", PICK(names), seeded_random() % 2 ? "1" : "{\"x\":2}");
	}
	buf_add_char(text, '}');
}

static bool index_matches_walk(void)
{
	struct scanner scanner = {0};
	struct members members;
	struct buf text = {0};
	bool same = true;

	for (int round = 0; round < 20000; round++) {
		text.len = 0;
		add_random_object(&text);
		const struct value *object = json_scan(&scanner, buf_slice(&text), &err);
		struct slice name = slice_of(PICK(plain_names));

		members_index(&members, object);
		same &= object && members_get(&members, name) == value_member(object, name);
	}
	scanner_free(&scanner);
	buf_free(&text);
	return same;
}

static bool unset_leaves_no_twin(void)
{
	struct record rec = {0};
	struct buf text = {0};
	bool gone = true;

	for (int round = 0; round < 20000; round++) {
		const char *name = PICK(plain_names);

		text.len = 0;
		buf_add_str(&text, "{\"_pipe\":");
		add_random_object(&text);
		buf_add_char(&text, '}');
		gone &= record_parse(&rec, buf_slice(&text), &err);
		record_unset_pipe(&rec, name);
		record_apply_edits(&rec, &err);
		gone &= !value_get(rec.pipe, name);
	}
	record_free(&rec);
	buf_free(&text);
	return gone;
}

static bool paths_match_pattern(void)
{
	static const char *const rare[] = {"/",	   "//",	"/./",	"/..", "_dead", "/_ledger/",
					   "\x7f", "/_staging", "\x1f", ".",   "/_x",	"소"};
	struct buf path = {0};
	bool same = true;
	regex_t bad;

	if (regcomp(&bad, "[\x01-\x1f\x7f]|(^|/)(\\.{0,2}|_dead|_ledger|_staging)(/|$)",
		    REG_EXTENDED | REG_NOSUB) != 0)
		return false;
	for (int round = 0; round < 20000; round++) {
		path.len = 0;
		for (int count = (int)(seeded_random() % 60); count--;)
			buf_add_str(&path, seeded_random() % 25 ? "a" : PICK(rare));
		bool good = regexec(&bad, buf_str(&path), 0, NULL, 0) == REG_NOMATCH;

		same &= path_check(buf_slice(&path), &err) == good;
	}
	regfree(&bad);
	buf_free(&path);
	return same;
}

/* A time that ends in " UTC" goes the long way. */
static bool zulu_matches_utc(void)
{
	static const char *const times[] = {"2024-02-29T23:59:59", "0001-01-01T00:00:00.5",
					    "2023-12-31T20:50:50.1234567891"};
	static const char damage[] = "01234569-:T.,/x\x80\xb0";
	bool same = true;

	for (int round = 0; round < 100000; round++) {
		char *time = xstrdup(PICK(times));
		struct instant a, b;

		for (int i = 0; i < round % 3; i++)
			time[seeded_random() % strlen(time)] =
				damage[seeded_random() % strlen(damage)];
		char *zulu = xformat("%sZ", time), *utc = xformat("%s UTC", time);
		bool valid = instant_parse(slice_of(zulu), &a, NULL);

		same &= valid == instant_parse(slice_of(utc), &b, NULL) &&
			(!valid || (a.seconds == b.seconds && a.nanos == b.nanos));
		/* Damage may have made a zone of its end. */
		bool zoned, has_zone = strchr(time + 11, '-');

		if (!has_zone)
			same &= valid == instant_parse(slice_of(time), &b, &zoned) &&
				(!valid ||
				 (!zoned && a.seconds == b.seconds && a.nanos == b.nanos));
		free(time);
		free(zulu);
		free(utc);
	}
	return same;
}

static bool only_digits_make_a_number(void)
{
	bool same = true;

	for (size_t len = 1; len <= 19; len++) {
		for (size_t pick = 0; pick < 256 * len; pick++) {
			char text[20] = "1234567890123456789", byte = (char)(pick % 256);
			bool valid = byte >= '0' && byte <= '9';
			uint64_t value;

			text[len] = '\0';
			text[pick / 256] = byte;
			same &= slice_to_uint64((struct slice){text, len}, &value) == valid &&
				(!valid || value == strtoull(text, NULL, 10));
		}
	}
	return same;
}

int main(void)
{
	ok(index_matches_walk(), "the index of members finds what a walk finds");
	ok(unset_leaves_no_twin(), "a member of _pipe is removed in every spelling and repeat");
	ok(paths_match_pattern(), "a path is refused exactly when a regular expression says so");
	ok(zulu_matches_utc(), "a time in Z means what it does in UTC, or neither is one");
	ok(only_digits_make_a_number(), "any byte but a digit spoils a number, wherever it stands");
	return tap_done();
}
