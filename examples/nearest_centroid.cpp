/* C++: the assignment step of k-means, with `std::min_element` and a lambda. */
#include <algorithm>
#include <array>
#include <loom/loom.h>
#include <vector>

#include "example.h"

struct Point {
  float x, y;

  float squared_distance(const Point &other) const {
    float dx = x - other.x, dy = y - other.y;
    return dx * dx + dy * dy;
  }
};

using Centroids = std::array<Point, 6>;

LOOM_ACCEL()
void nearest_centroid(const std::vector<Point> &points, const Centroids &centroids, int *__restrict cluster) {
  for (const Point &point : points) {
    auto is_nearer = [&](const Point &a, const Point &b) {
      return point.squared_distance(a) < point.squared_distance(b);
    };
    *cluster++ = std::min_element(centroids.begin(), centroids.end(), is_nearer) - centroids.begin();
  }
}

int main() {
  std::vector<Point> points(80);
  for (Point &point : points) {
    point.x = random_below(1000) / 10.0f;
    point.y = random_below(1000) / 10.0f;
  }
  Centroids centroids;
  std::copy_n(points.begin(), centroids.size(), centroids.begin());
  static int cluster[80];
  nearest_centroid(points, centroids, cluster);
  SHOW(cluster);
}
