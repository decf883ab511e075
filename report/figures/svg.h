/* Finishes cairo's SVG. Cairo draws the shapes; the text is set here, as text, since cairo would
 * trace each letter's outline, which nobody can search or copy and which triples the size. */
#pragma once

#include "report/figures/canvas.h"

/* Appends a <text> element, its baseline at y. `text` is raw. */
void svg_add_text(struct buffer *texts, struct point at, const struct typeface *face,
                  struct pen pen, const char *text);

/* Appends the whole document, from cairo's output and the elements of svg_add_text. Returns false
 * if `shapes` is not SVG. */
bool svg_assemble(struct buffer *out, const char *name, size_t height, struct span shapes,
                  struct span texts);
