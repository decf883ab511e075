/* Reads back what `latreport export` writes, where every title has one exact meaning. */
#pragma once

#include "parsers/table/csv_layout.h"

bool csv_is_export(const struct csv_head *head);
bool csv_export_layout(struct csv_layout *layout, const struct csv_head *head,
                       struct reader *reader) MUST_CHECK;

enum export_row { EXPORTED_EVENT, EXPORTED_OTHER, EXPORTED_BAD };

/* Applies a row's notes, and adds the row itself if it is a bucket or an unfinished operation.
 * Events and unmeasured rows are left to the caller. */
enum export_row csv_export_add_row(const struct csv_layout *layout, const struct csv_head *head,
                                   const struct span *cells, set_id labels, struct reader *reader);
