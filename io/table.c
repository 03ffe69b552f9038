#include "io/table.h"

#include "core/counts.h"

#include <string.h>

enum { MOST_COLUMNS = 4096, MOST_TITLE_LINES = 20, FEWEST_SHARED_ROWS = 2000, PIECE_BYTES = 1 << 16 };

// Tried in this order; ' ' stands for any run of blanks and tabs.
static const char separators[] = {';', '\t', ',', ' '};

struct line {
  struct fw_span text;
  int64_t number;
};

// One way to read the lines.
struct layout {
  char separator;
  int columns;
  int64_t header, first_row; // among the lines; no header is -1
};

static bool is_padding(char c, char separator) {
  return c == ' ' || (c == '\t' && separator != '\t');
}

// A spreadsheet's error values start with # too, and a row that begins with one must not vanish.
static bool starts_comment(const char *at) {
  static const char *const errors[] = {"#DIV/0!", "#N/A", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!"};
  for (int i = 0; *at == '#' && i < FW_COUNT_OF(errors); i++)
    if (strncmp(at, errors[i], strlen(errors[i])) == 0)
      return false;
  return *at == '#';
}

// Returns what follows the quoted cell that starts at `at`, or NULL if it never closes.
static const char *skip_quoted(const char *at, const char *end) {
  for (at++; at < end; at++)
    if (*at == '"' && (++at == end || *at != '"'))
      return at;
  return NULL;
}

static bool ends_cell(const char *at, const char *end, char separator) {
  if (!is_padding(*at, separator))
    return *at == separator;
  return separator == ' ' || (at + 1 < end && at[1] == '#' && (at + 2 == end || at[2] == ' '));
}

// Returns the number of cells, and stores the first `most` of them.
static int split(struct fw_span line, char separator, struct fw_span *cells, int most) {
  const char *at = line.start, *end = at + line.length;
  for (int count = 0;; count++) {
    while (at < end && is_padding(*at, separator))
      at++;
    if ((separator == ' ' && (at == end || starts_comment(at))) || count > MOST_COLUMNS)
      return count;
    const char *start = at, *after_quotes = at < end && *at == '"' ? skip_quoted(at, end) : NULL;
    for (at = after_quotes ? after_quotes : at; at < end && !ends_cell(at, end, separator);)
      at++;
    struct fw_span cell = fw_trim((struct fw_span){start, (size_t)(at - start)});
    if (cell.start + cell.length == after_quotes)
      cell = fw_trim((struct fw_span){start + 1, cell.length - 2});
    if (count < most)
      cells[count] = cell;
    if (at == end || (separator != ' ' && *at != separator))
      return count + 1;
    at++;
  }
}

static bool parse_cell(struct fw_span cell, double *value) {
  char text[128];
  const char *comma = memchr(cell.start, ',', cell.length);
  if (!comma || cell.length > sizeof text)
    return fw_parse_number(cell, value);
  memcpy(text, cell.start, cell.length);
  text[comma - cell.start] = '.';
  return fw_parse_number((struct fw_span){text, cell.length}, value);
}

static bool is_missing(struct fw_span cell) {
  static const char *const marks[] = {"", "nan", "-nan", "na", "n/a", "#n/a", "null", "none", "-", "--"};
  for (int i = 0; i < FW_COUNT_OF(marks); i++)
    if (cell.length == strlen(marks[i]) && strncasecmp(cell.start, marks[i], cell.length) == 0)
      return true;
  return false;
}

struct census {
  int cells, numbers, names;
};

static struct census take_census(struct fw_span line, char separator) {
  static _Thread_local struct fw_span cells[MOST_COLUMNS];
  struct census census = {.cells = split(line, separator, cells, MOST_COLUMNS)};
  for (int i = 0; i < census.cells && i < MOST_COLUMNS; i++) {
    double value = 0;
    if (parse_cell(cells[i], &value))
      census.numbers++;
    else
      census.names += !is_missing(cells[i]);
  }
  return census;
}

// The rows start at the first line with two numbers, and the line above is the header if it has none.
// Failing that, at the first with one.
static bool find_layout(const struct line *lines, int64_t count, char separator, struct layout *layout) {
  for (int numbers = 2; numbers >= 1; numbers--) {
    for (int64_t first = 0; first < fw_min(count, MOST_TITLE_LINES); first++) {
      const struct census row = take_census(lines[first].text, separator);
      if (row.numbers < numbers || (row.cells < 2 && separator != ' '))
        continue;
      // Lines between a header and this one are rows with gaps, not titles.
      for (int64_t header = first - 1; header >= 0; header--) {
        const struct census above = take_census(lines[header].text, separator);
        if (above.numbers == 0 && above.names >= fw_min(2, row.cells)) {
          *layout = (struct layout){separator, above.cells, header, header + 1};
          return true;
        }
      }
      *layout = (struct layout){separator, row.cells, -1, 0};
      return true;
    }
  }
  return false;
}

// The first line that has another number of cells, or -1.
static int64_t first_misfit(const struct line *lines, int64_t count, struct layout layout) {
  int64_t first = count;
#pragma omp parallel for reduction(min : first) if (count > FEWEST_SHARED_ROWS)
  for (int64_t i = layout.first_row; i < count; i++)
    if (i < first && split(lines[i].text, layout.separator, NULL, 0) != layout.columns)
      first = i;
  return first < count ? first : -1;
}

// Whether a table that this layout fits is really split by blanks: its tabs only align the cells, or its
// commas are decimal ones.
static bool blanks_fit_better(const struct line *lines, int64_t count, struct layout layout) {
  const struct fw_span row = lines[layout.first_row].text;
  const struct census own = take_census(row, layout.separator), by_blanks = take_census(row, ' ');
  if (by_blanks.names < own.names && by_blanks.numbers >= own.numbers)
    return true;
  const bool are_padding = layout.separator == '\t' && (by_blanks.names == own.names || layout.header >= 0 ||
                                                        by_blanks.numbers > own.numbers + 1);
  struct layout blanks;
  return are_padding && find_layout(lines, count, ' ', &blanks) && blanks.first_row == layout.first_row &&
         first_misfit(lines, count, blanks) < 0;
}

// How well a separator explains the table: the numbers that it finds near the top, less the
// other cells.
static int count_numbers(const struct line *lines, int64_t count, char separator) {
  int numbers = 0;
  for (int64_t i = 0; i < fw_min(count, 2 * MOST_TITLE_LINES); i++) {
    const struct census census = take_census(lines[i].text, separator);
    numbers += census.numbers - census.names;
  }
  return numbers;
}

static fw_status choose_layout(const struct line *lines, int64_t count, const char *path,
                               struct layout *layout) {
  struct layout likeliest = {0};
  int64_t misfit = -1;
  for (int i = 0; i < FW_COUNT_OF(separators); i++) {
    if (!find_layout(lines, count, separators[i], layout))
      continue;
    if (layout->columns > MOST_COLUMNS)
      return fw_refuse("%s:%ld: more than %d columns", path, lines[layout->first_row].number, MOST_COLUMNS);
    const int64_t line = first_misfit(lines, count, *layout);
    if (line < 0 && blanks_fit_better(lines, count, *layout))
      continue;
    // Another separator is no way out for a ragged table, unless it finds more numbers.
    if (misfit < 0 ||
        count_numbers(lines, count, separators[i]) > count_numbers(lines, count, likeliest.separator)) {
      if (line < 0)
        return FW_OK;
      misfit = line;
      likeliest = *layout;
    }
  }
  if (misfit < 0)
    return fw_refuse("%s: no rows of numbers%s", path, count > MOST_TITLE_LINES ? " near the top" : "");
  if (likeliest.header < 0 && misfit == 1 && count > 2) {
    // It is the first row that is odd, if the next two agree.
    const int second = split(lines[1].text, likeliest.separator, NULL, 0);
    if (second == split(lines[2].text, likeliest.separator, NULL, 0)) {
      misfit = 0;
      likeliest.columns = second;
    }
  }
  const int cells = split(lines[misfit].text, likeliest.separator, NULL, 0);
  return fw_refuse("%s:%ld: this row has %d cell%s, but %s %d", path, lines[misfit].number, cells,
                   cells == 1 ? "" : "s", likeliest.header >= 0 ? "the header names" : "the other rows have",
                   likeliest.columns);
}

// Whole lines of the text, and the count of the lines and of the rows before them.
struct piece {
  const char *start;
  int64_t lines, rows;
};

// Returns the next piece. It leaves out comments, and rows that are empty or hold only separators, and stores
// the others unless `lines` is NULL.
static struct piece scan_piece(struct piece piece, const char *end, struct line *lines) {
  struct fw_lines reader = {.rest = piece.start, .number = piece.lines};
  while (reader.rest < end && fw_next_line(&reader)) {
    const struct fw_span trimmed = fw_trim(reader.line);
    const bool is_row = strspn(trimmed.start, " \t,;") < trimmed.length && !starts_comment(trimmed.start);
    if (is_row && lines)
      lines[piece.rows] = (struct line){reader.line, reader.number};
    piece.rows += is_row;
  }
  return (struct piece){end, reader.number, piece.rows};
}

static int64_t collect_lines(struct fw_arena *arena, const char *text, struct line **lines) {
  const char *end = text + strlen(text);
  struct piece *pieces = FW_NEW(arena, struct piece, (end - text) / PIECE_BYTES + 2);
  int64_t count = 0;
  for (pieces->start = text; pieces[count].start < end; count++) {
    struct fw_lines reader = {.rest = pieces[count].start + fw_min(PIECE_BYTES, end - pieces[count].start)};
    fw_next_line(&reader);
    pieces[count + 1].start = reader.rest;
  }
  struct piece *own = FW_NEW(arena, struct piece, count);
#pragma omp parallel for if (count > 1)
  for (int64_t i = 0; i < count; i++)
    own[i] = scan_piece(pieces[i], pieces[i + 1].start, NULL);
  for (int64_t i = 0; i < count; i++)
    pieces[i + 1] =
        (struct piece){own[i].start, pieces[i].lines + own[i].lines, pieces[i].rows + own[i].rows};
  *lines = FW_NEW(arena, struct line, pieces[count].rows);
#pragma omp parallel for if (count > 1)
  for (int64_t i = 0; i < count; i++)
    scan_piece(pieces[i], pieces[i + 1].start, *lines);
  return pieces[count].rows;
}

static bool has_name(struct fw_span header, struct fw_span name) {
  if (header.length < name.length || strncasecmp(header.start, name.start, name.length) != 0)
    return false;
  struct fw_span rest = {header.start + name.length, header.length - name.length};
  if (fw_span_starts(rest, "_"))
    rest = (struct fw_span){rest.start + 1, rest.length - 1};
  rest = fw_trim(rest);
  return header.length == name.length || fw_span_starts(rest, "(") || fw_span_starts(rest, "[");
}

static bool has_any_name(struct fw_span header, const char *names) {
  for (struct fw_span rest = fw_span_of(names); rest.length;)
    if (has_name(header, fw_next_word(&rest)))
      return true;
  return false;
}

// Splits by blanks, but keeps a unit in brackets with the name before it. A lone one may be a remark.
static bool split_names(struct fw_span line, struct fw_span *names, int columns) {
  int count = 0, units = 0;
  for (struct fw_span rest = fw_trim(line); rest.length; rest = fw_trim(rest)) {
    const struct fw_span word = fw_next_word(&rest);
    const bool is_unit = count > 0 && (fw_span_starts(word, "[") || fw_span_starts(word, "("));
    count += !is_unit;
    units += is_unit;
    if (count > columns)
      return false;
    const char *start = is_unit ? names[count - 1].start : word.start;
    names[count - 1] = (struct fw_span){start, (size_t)(word.start + word.length - start)};
  }
  return count == columns && units != 1;
}

static bool names_columns(struct fw_span comment, struct layout layout, struct fw_span *names) {
  if (split(comment, layout.separator, names, layout.columns) != layout.columns &&
      split(comment, ' ', names, layout.columns) != layout.columns &&
      !split_names(comment, names, layout.columns))
    return false;
  double value = 0;
  for (int i = 0; i < layout.columns; i++)
    if (parse_cell(names[i], &value))
      return false;
  return true;
}

// Tells a header from a line of units, or from a remark with as many words.
static int rate_names(const struct fw_span *names, int count) {
  int usual = 0;
  bool has_repeats = false;
  for (int i = 0; i < count; i++) {
    bool is_repeat = false;
    for (int j = (int)fw_max(i - 8, 0); j < i; j++)
      is_repeat |= has_name(names[i], names[j]);
    usual += !is_repeat && has_any_name(names[i], "id m mass x y z vx vy vz ra dec alpha beta");
    has_repeats |= is_repeat;
  }
  return 2 * usual + !has_repeats;
}

// Takes the likeliest of the comments above the first row, and of equals the last. The names may follow a
// label such as "columns:".
static void find_comment_header(struct fw_arena *arena, const char *text, int64_t first_row_line,
                                struct layout layout, struct fw_table *table) {
  struct fw_span *names = FW_NEW(arena, struct fw_span, layout.columns),
                 *spare = FW_NEW(arena, struct fw_span, layout.columns);
  int best = 0;
  for (struct fw_lines reader = {.rest = text}; fw_next_line(&reader) && reader.number < first_row_line;) {
    const struct fw_span line = fw_trim(reader.line);
    const char *colon = memchr(line.start, ':', line.length), *end = line.start + line.length;
    const char *starts[] = {line.start + strspn(line.start, "#"), colon ? colon + 1 : end};
    for (int i = 0; starts_comment(line.start) && i < FW_COUNT_OF(starts) && starts[i] < end; i++) {
      if (!names_columns((struct fw_span){starts[i], (size_t)(end - starts[i])}, layout, spare))
        continue;
      const int rating = rate_names(spare, layout.columns);
      if (rating < best)
        continue;
      best = rating;
      table->names = memcpy(names, spare, (size_t)layout.columns * sizeof *names);
      table->names_are_comment = true;
      table->header_line = reader.number;
    }
  }
}

fw_status fw_table_read(struct fw_arena *arena, const char *text, const char *path, struct fw_table *table) {
  FW_LOCAL_ARENA(scratch);
  struct line *lines = NULL;
  const int64_t count = collect_lines(&scratch, text, &lines);
  if (count == 0)
    return fw_refuse("%s: no rows", path);
  struct layout layout = {0};
  FW_TRY(choose_layout(lines, count, path, &layout));
  *table = (struct fw_table){.path = path, .rows = count - layout.first_row, .columns = layout.columns};
  if (layout.header < 0) {
    find_comment_header(arena, text, lines[0].number, layout, table);
  } else {
    table->header_line = lines[layout.header].number;
    table->names = FW_NEW(arena, struct fw_span, layout.columns);
    split(lines[layout.header].text, layout.separator, table->names, layout.columns);
  }
  table->cells = FW_NEW(arena, struct fw_span, table->rows * table->columns);
  table->lines = FW_NEW(arena, int64_t, table->rows);
  int64_t comma_line = INT64_MAX;
#pragma omp parallel for reduction(min : comma_line) if (table->rows > FEWEST_SHARED_ROWS)
  for (int64_t row = 0; row < table->rows; row++) {
    struct fw_span *cells = table->cells + row * table->columns;
    table->lines[row] = lines[layout.first_row + row].number;
    split(lines[layout.first_row + row].text, layout.separator, cells, table->columns);
    for (int column = 0; column < table->columns && table->lines[row] < comma_line; column++) {
      double value = 0;
      if (memchr(cells[column].start, ',', cells[column].length) && parse_cell(cells[column], &value))
        comma_line = table->lines[row];
    }
  }
  table->decimal_comma_line = comma_line < INT64_MAX ? comma_line : 0;
  return FW_OK;
}

fw_status fw_table_take_rows(const struct fw_table *table, fw_row_taker *take, void *context) {
  int64_t refused = table->rows;
#pragma omp parallel for reduction(min : refused) if (table->rows > FEWEST_SHARED_ROWS)
  for (int64_t row = 0; row < table->rows; row++)
    if (row < refused && take(context, table, row) != FW_OK)
      refused = row;
  return refused < table->rows ? take(context, table, refused) : FW_OK; // for its message, on this thread
}

fw_status fw_table_find(const struct fw_table *table, const char *names, int *column) {
  *column = -1;
  for (int i = 0; table->names && i < table->columns; i++) {
    const bool matches = has_name(table->names[i], fw_span_of(names)) || // one name with blanks in it
                         has_any_name(table->names[i], names);
    if (matches && *column >= 0)
      return fw_refuse("%s:%ld: columns %d (%.*s) and %d (%.*s) mean the same; rename one", table->path,
                       table->header_line, *column + 1, FW_SPAN_ARGS(table->names[*column]), i + 1,
                       FW_SPAN_ARGS(table->names[i]));
    if (matches)
      *column = i;
  }
  return FW_OK;
}

fw_status fw_table_number(const struct fw_table *table, int64_t row, int column, double *value) {
  const struct fw_span cell = table->cells[row * table->columns + column];
  if (!parse_cell(cell, value))
    return fw_refuse("%s:%ld: '%.*s' in column %d is not a finite number", table->path, table->lines[row],
                     FW_SPAN_ARGS(cell), column + 1);
  if (table->decimal_comma_line && memchr(cell.start, '.', cell.length))
    return fw_refuse("%s:%ld: '%.*s' has a point, but line %ld has a decimal comma; use one kind of decimal "
                     "mark and no thousands separators",
                     table->path, table->lines[row], FW_SPAN_ARGS(cell), table->decimal_comma_line);
  return FW_OK;
}

bool fw_table_is_missing(const struct fw_table *table, int64_t row, int column) {
  return is_missing(table->cells[row * table->columns + column]);
}

// Doubled quotes become single ones.
static void copy_cell(char *to, struct fw_span cell) {
  for (size_t i = 0; i < cell.length; i++) {
    *to++ = cell.start[i];
    i += cell.start[i] == '"' && i + 1 < cell.length && cell.start[i + 1] == '"';
  }
}

const char **fw_table_texts(struct fw_arena *arena, const struct fw_table *table, int column) {
  FW_LOCAL_ARENA(scratch);
  const int64_t blocks = fw_divide_up(table->rows, FEWEST_SHARED_ROWS);
  size_t *starts = FW_NEW(&scratch, size_t, blocks + 1);
#pragma omp parallel for if (blocks > 1)
  for (int64_t block = 0; block < blocks; block++)
    for (int64_t row = block * FEWEST_SHARED_ROWS;
         row < fw_min((block + 1) * FEWEST_SHARED_ROWS, table->rows); row++)
      starts[block + 1] += table->cells[row * table->columns + column].length + 1;
  for (int64_t block = 0; block < blocks; block++)
    starts[block + 1] += starts[block];
  const char **texts = FW_NEW(arena, const char *, table->rows);
  char *all = FW_NEW(arena, char, starts[blocks]);
#pragma omp parallel for if (blocks > 1)
  for (int64_t block = 0; block < blocks; block++) {
    char *to = all + starts[block];
    for (int64_t row = block * FEWEST_SHARED_ROWS;
         row < fw_min((block + 1) * FEWEST_SHARED_ROWS, table->rows); row++) {
      const struct fw_span cell = table->cells[row * table->columns + column];
      copy_cell(to, cell);
      texts[row] = to;
      to += cell.length + 1;
    }
  }
  return texts;
}

const char *fw_table_names(struct fw_arena *arena, const struct fw_table *table) {
  const char *text = table->names ? "" : "no header";
  for (int i = 0; table->names && i < table->columns && i < 24; i++)
    text = fw_format(arena, "%s%s%.*s", text, i ? ", " : "", FW_SPAN_ARGS(table->names[i]));
  return text;
}
