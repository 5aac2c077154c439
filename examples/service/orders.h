/* Checkout, where both of the shop's faults are. */
#pragma once

/* Returns the order's number. */
unsigned long place_order(unsigned product);
