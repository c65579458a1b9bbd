// Series of numbers against their position, such as losses by step, as an SVG picture.
#pragma once

#include <algorithm>
#include <cmath>
#include <numeric>
#include <string>
#include <vector>

#include "pomona/report/html.hpp"

namespace pomona {

struct LineChart {
  struct Point {
    double x, y;
  };

  struct Line {
    std::string name;
    std::vector<double> values;
    /// One for each value, or none for 1, 2, 3 and so on.
    std::vector<double> places;
  };

  std::string title, x_title;
  std::vector<Line> lines;
  /// The axes reach at least this far.
  Point reach{1, 1e-9};

  /// Both axes start at zero. A long series with no places is drawn as the means of its stretches.
  std::string svg() const {
    std::vector<std::vector<Point>> curves;
    Point most = reach;
    for (const Line& line : lines) {
      curves.push_back(line.places.empty() ? stretches(line.values) : placed(line));
      for (const auto& [x, y] : curves.back()) most = {std::max(most.x, x), std::max(most.y, y)};
    }
    const Axis across(most.x, left, right), up(most.y, bottom, top);
    std::string body =
        label(left, top - 16, "start", title) + label((left + right) / 2, bottom + 40, "middle", x_title);
    for (const double x : across.ticks) body += label(across(x), bottom + 20, "middle", text(x));
    for (const double y : up.ticks)
      body += stroke({{left, up(y)}, {right, up(y)}}, "#ddd") + label(left - 8, up(y) + 4, "end", text(y));
    for (std::size_t i = 0; i < lines.size(); ++i) {
      for (Point& point : curves[i]) point = {across(point.x), up(point.y)};
      const char* colour = colours[i % std::size(colours)];
      const double y = top + 20 * static_cast<double>(i);
      body += stroke(curves[i], colour) + stroke({{right + 16, y}, {right + 40, y}}, colour) +
              label(right + 46, y + 4, "start", lines[i].name);
      if (!lines[i].places.empty() && curves[i].size() <= most_dots) body += dots(curves[i], colour);
    }
    return R"(<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 760 400" font-family="sans-serif" font-size="13">)"
           "\n<rect width=\"760\" height=\"400\" fill=\"white\"/>\n" +
           body + "</svg>\n";
  }

 private:
  static constexpr double left = 56, right = 590, top = 40, bottom = 350;
  static constexpr std::size_t most_dots = 20;
  /// Okabe and Ito's, which colour-blind readers can tell apart.
  static constexpr const char* colours[] = {"#e69f00", "#56b4e9", "#009e73", "#cc79a7", "#0072b2", "#d55e00", "#000"};

  struct Axis {
    double start, end;
    std::vector<double> ticks{0};

    Axis(double most, double start_at, double end_at) : start(start_at), end(end_at) {
      const double unit = std::pow(10, std::floor(std::log10(most / 2)));
      const double step = unit * (most > 16 * unit ? 5 : most > 8 * unit ? 2 : 1);
      while (ticks.back() < most) ticks.push_back(step * static_cast<double>(ticks.size()));
    }
    double operator()(double value) const { return std::lerp(start, end, value / ticks.back()); }
  };

  static std::vector<Point> stretches(const std::vector<double>& values) {
    const std::ptrdiff_t count = std::ssize(values), parts = std::min<std::ptrdiff_t>(count, 60);
    std::vector<Point> points;
    for (std::ptrdiff_t part = 0; part < parts; ++part) {
      const std::ptrdiff_t begin = count * part / parts, end = count * (part + 1) / parts;
      const double sum = std::accumulate(values.begin() + begin, values.begin() + end, 0.0);
      require(std::isfinite(sum), "a chart's values must be finite");
      points.push_back({static_cast<double>(begin + end + 1) / 2, sum / static_cast<double>(end - begin)});
    }
    return points;
  }

  static std::vector<Point> placed(const Line& line) {
    std::vector<Point> points;
    for (const double value : line.values) {
      points.push_back({line.places.at(points.size()), value});
      require(std::isfinite(points.back().x + value), "a chart's values must be finite");
    }
    return points;
  }

  static std::string dots(const std::vector<Point>& points, const char* colour) {
    std::string circles;
    for (const auto& [x, y] : points)
      circles += text(R"(<circle r="3" cx=")", x, R"(" cy=")", y, R"(" fill=")", colour, "\"/>\n");
    return circles;
  }

  static std::string stroke(const std::vector<Point>& points, const char* colour) {
    std::string places;
    for (const auto& [x, y] : points) places += text(std::round(10 * x) / 10, ',', std::round(10 * y) / 10, ' ');
    return text(R"(<polyline fill="none" stroke-width="1.5" stroke=")", colour, R"(" points=")", places, "\"/>\n");
  }

  static std::string label(double x, double y, const char* anchor, const std::string& words) {
    return text("<text x=\"", x, "\" y=\"", y, "\" text-anchor=\"", anchor, "\">", Html(words).markup(), "</text>\n");
  }
};

}  // namespace pomona
