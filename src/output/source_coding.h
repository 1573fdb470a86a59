/* The encoding that a Python source file declares (PEP 263). */
#pragma once

/* Replaces the text by its UTF-8, if it declares something else. -EBADMSG if that fails. */
int source_decode(char **text);
