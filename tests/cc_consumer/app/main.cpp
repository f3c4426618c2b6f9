#include "survey.hpp"

int main() { return survey() ? 0 : 1; }
