// A plugin that gives back what operator new gave it.
extern "C" __attribute__((visibility("default"))) void new_and_delete() {
  int *volatile number = new int(1);
  delete number;
  char *volatile text = new char[10];
  delete[] text;
}
