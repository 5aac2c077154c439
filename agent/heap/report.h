/* Turns the recorder's tables into a window's samples. Context: the exporter's thread. */
#pragma once

struct xa_window;

void xa_heap_declare(struct xa_window *window);
void xa_heap_collect(struct xa_window *window);

/* Leaves the losses so far to the parent. Context: the only thread, after a fork. */
void xa_heap_forget_losses(void);
