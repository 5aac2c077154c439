#include <stdio.h>

int __xray_remove_handler(void);
int __xray_patch(void);
int __xray_patch_function(int id);
size_t __xray_max_function_id(void);

int main(void) {
  printf("%d %d %d %zu", __xray_remove_handler(), __xray_patch(), __xray_patch_function(1),
         __xray_max_function_id());
  return 0;
}
