#include "pragmas.h"

int main(void) { return !check(); }
