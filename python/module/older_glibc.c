// glibc 2.35 gave these two functions a new version, and nothing else that kreco calls is newer than 2.34. The wheel's
// calls come here, through the linker's --wrap, and go on to the versions that every glibc has.

double old_hypot(double x, double y);
float old_hypotf(float x, float y);
__asm__(".symver old_hypot, hypot@GLIBC_2.2.5");
__asm__(".symver old_hypotf, hypotf@GLIBC_2.2.5");

double __wrap_hypot(double x, double y) { return old_hypot(x, y); }
float __wrap_hypotf(float x, float y) { return old_hypotf(x, y); }
