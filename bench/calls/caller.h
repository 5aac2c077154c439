/* Gives the leaves an instrumented caller, as in a real program. Without one, XRay's profiling mode
 * takes a new root for each call, and stops recording when they fill its memory. */
#pragma once

void call_in_frame(void (*body)(void *), void *argument);
