/* A plugin that hands its sleds to the agent as it loads. */
int next_number(int number) {
  return number + 1;
}
