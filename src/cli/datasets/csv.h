/* Tables as spreadsheets and scripts save them. */
#ifndef CLI_DATASETS_CSV_H
#define CLI_DATASETS_CSV_H

#include <stdbool.h>

enum { CSV_MAX_FIELDS = 64 };

/* A semicolon, a tab, a comma or, with none of those in the line, a space. */
char csv_separator(const char *line);

/* In place, as RFC 4180 has it. Fields that the line lacks are empty. */
void csv_split(char *line, char separator, char *fields[CSV_MAX_FIELDS]);

/* A finite one. Spreadsheets in much of the world write a decimal comma, which this takes too. */
bool csv_number(char *field, double *value);

#endif
