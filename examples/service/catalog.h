/* Products: a search made of small, hot functions, and a large cache that is not a leak. */
#pragma once

enum { PRODUCT_COUNT = 768 };

void load_catalog(void);
const char *product_name(unsigned product);

/* The product whose name is nearest to `word`. */
unsigned search_catalog(const char *word);

/* Renders the product's page, unless it is in the cache. */
unsigned page_etag(unsigned product);
