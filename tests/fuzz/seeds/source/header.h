
#pragma once
#include <header.h>
int g(void) { local int t; barrier(0); }
