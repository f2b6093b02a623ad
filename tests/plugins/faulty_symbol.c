/* A shared object that loads, and lacks a plugin's one symbol. */
__attribute__((visibility("default"))) const int something_else = 1;
