#include "base/grid.h"
#include "base/units.h"
#include "lag/report.h"

enum lag_column {
	GROUP,
	TOPIC,
	PARTITION,
	COMMITTED,
	END,
	LAG,
	AGE,
	EXPIRED,
	HELD_BACK,
	READ,
	WRITTEN,
	CATCH_UP,
	COLUMNS,
};

static void put_or_dash(struct buf *cell, int64_t value, void (*put)(struct buf *, int64_t))
{
	if (value == LAG_UNKNOWN)
		buf_add_char(cell, '-');
	else
		put(cell, value);
}

static void fill_rates(struct buf *cells, const struct lag *lag)
{
	if (!lag->has_rates) {
		for (int i = READ; i <= CATCH_UP; i++)
			buf_add_char(&cells[i], '-');
		return;
	}
	buf_printf(&cells[READ], "%.1f", lag->read_rate);
	buf_printf(&cells[WRITTEN], "%.1f", lag->write_rate);
	if (lag_catch_up_ms(lag) == LAG_UNKNOWN)
		buf_add_str(&cells[CATCH_UP], "never");
	else
		duration_format(&cells[CATCH_UP], lag_catch_up_ms(lag));
}

static void fill(struct buf *cells, const struct lag *lag)
{
	grid_put_name(&cells[GROUP], lag->group);
	buf_add_str(&cells[TOPIC], lag->topic ? lag->topic : "(all)");
	if (lag->topic) {
		buf_add_int(&cells[PARTITION], lag->partition);
		put_or_dash(&cells[COMMITTED], lag->committed, buf_add_int);
		buf_add_int(&cells[END], lag->end);
	}
	buf_add_int(&cells[LAG], lag->messages);
	put_or_dash(&cells[AGE], lag->messages ? lag->age_ms : LAG_UNKNOWN, duration_format);
	buf_add_int(&cells[EXPIRED], lag->expired);
	buf_add_int(&cells[HELD_BACK], lag->held_back);
	fill_rates(cells, lag);
}

void lag_put_table(struct buf *out, const struct lag_survey *survey, bool rates)
{
	struct grid_column columns[COLUMNS] = {
		[GROUP] = {.title = "GROUP"},
		[TOPIC] = {.title = "TOPIC"},
		[PARTITION] = {"PARTITION", .is_number = true},
		[COMMITTED] = {"COMMITTED", .is_number = true},
		[END] = {"END", .is_number = true},
		[LAG] = {"LAG", .is_number = true},
		[AGE] = {"AGE", .is_number = true},
		[EXPIRED] = {"EXPIRED", .is_number = true, .hidden = true},
		[HELD_BACK] = {"HELD-BACK", .is_number = true, .hidden = true},
		[READ] = {"READ/S", .is_number = true, .hidden = !rates},
		[WRITTEN] = {"WRITTEN/S", .is_number = true, .hidden = !rates},
		[CATCH_UP] = {"CATCH-UP", .is_number = true, .hidden = !rates},
	};
	struct grid grid = {columns, .width = COLUMNS};

	for (size_t first = 0, next = 0; first < survey->rows.count; first = next) {
		struct lag total = lag_survey_total(survey, &next);

		for (size_t i = first; i < next; i++)
			fill(grid_add_row(&grid), &survey->rows.items[i]);
		if (next - first > 1)
			fill(grid_add_row(&grid), &total);
		columns[EXPIRED].hidden &= !total.expired;
		columns[HELD_BACK].hidden &= !total.held_back;
	}
	grid_finish(&grid, out);
}
