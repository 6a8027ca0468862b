/* A seven-point stencil over a box whose size is known only at run time. */
#include <loom/loom.h>

#include "example.h"

static int at(int x, int y, int z, int nx, int ny) { return (z * ny + y) * nx + x; }

LOOM_ACCEL()
void stencil3d(const float *in, float *restrict out, int nx, int ny, int nz, float own, float others) {
  for (int z = 1; z < nz - 1; ++z)
    for (int y = 1; y < ny - 1; ++y)
      for (int x = 1; x < nx - 1; ++x) {
        float around = in[at(x - 1, y, z, nx, ny)] + in[at(x + 1, y, z, nx, ny)] + in[at(x, y - 1, z, nx, ny)] +
                       in[at(x, y + 1, z, nx, ny)] + in[at(x, y, z - 1, nx, ny)] + in[at(x, y, z + 1, nx, ny)];
        out[at(x, y, z, nx, ny)] = own * in[at(x, y, z, nx, ny)] + others * around;
      }
}

int main(void) {
  static float in[10 * 8 * 7], out[10 * 8 * 7];
  FILL(in, 0, 100);
  stencil3d(in, out, 10, 8, 7, 0.4f, 0.1f);
  SHOW(out);
}
