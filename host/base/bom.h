#ifndef HOST_BASE_BOM_H
#define HOST_BASE_BOM_H

/* What some editors put at the start of a UTF-8 file. */
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

#endif
