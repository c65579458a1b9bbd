// Reproduces the apple paper's Tables 4 to 8 and its Figure 6, beside the published numbers.
//
//   apple_detection FOLDER --resnet FILE --hrnet FILE
//   apple_detection FOLDER --quick [--mobilenet FILE]
//
// The same command goes on where an earlier one stopped.
#include <CLI/CLI.hpp>

#include "../compiled/on_cpu.hpp"
#include "pomona/report/line_chart.hpp"
#include "published.hpp"
#include "study.hpp"

#ifdef WITH_CUDA
#include "../compiled/on_cuda.hpp"
#endif

namespace apples {
namespace {

const Run best_run{"atss", 160};

std::string shown(const Json& value) {
  return value.is_null() ? "n/a" : text(std::fixed, std::setprecision(3), value.get<double>());
}

std::string line(const std::vector<std::string>& cells) {
  std::string row = "|";
  for (const std::string& cell : cells) row += ' ' + cell + " |";
  return row + '\n';
}

std::string heading(const std::string& title, const std::vector<std::string>& columns) {
  return text("\n### ", title, "\n\n", line(columns), line(std::vector<std::string>(columns.size(), "---")));
}

std::string heading_by_row(const char* title, const char* first, const Json& scores) {
  std::vector<std::string> columns{first};
  for (const auto& row : scores["rows"].items()) columns.push_back(row.key());
  columns.insert(columns.end(), {"Mean (sd)", "Published", text("Counted, of ", scores["objects"])});
  return heading(title, columns);
}

/// As in the paper, rows weigh the same, and the deviation is the sample's.
std::string line_by_row(const std::string& name, const Json& scores, const char* published) {
  std::vector<std::string> cells{name};
  std::vector<double> values;
  for (const Json& row : scores["rows"]) {
    cells.push_back(shown(row["ap50"]));
    if (!row["ap50"].is_null()) values.push_back(row["ap50"]);
  }
  const auto count = static_cast<double>(values.size());
  const double mean = std::accumulate(values.begin(), values.end(), 0.0) / count;
  double squares = 0;
  for (const double value : values) squares += (value - mean) * (value - mean);
  const std::string spread = count > 1 ? " (" + shown(std::sqrt(squares / (count - 1))) + ')' : "";
  cells.insert(cells.end(), {count > 0 ? shown(mean) + spread : "n/a", published, text(scores["counted"])});
  return line(cells);
}

std::string table4(const auto& study) {
  std::string table = heading_by_row("Table 4: detectors", "Method", study.scores({"atss", 120}));
  for (const auto& [name, design, mean] : published::table4)
    table += line_by_row(name, study.scores({design, 120}), mean);
  return table;
}

std::string table5(const auto& study) {
  std::string table = heading_by_row("Table 5: ATSS by box size", "Box (the paper's)", study.scores(best_run));
  for (const auto& [box, mean] : published::table5)
    table += line_by_row(text(study.box_side(box), " (", box, ')'), study.scores({"atss", box}), mean);
  return table;
}

std::string table6(const auto& study) {
  std::string table =
      heading("Table 6: ATSS by density", {"Apples a photo", "Photos", "AP50", "Published: photos", "AP50"});
  const Json groups = study.scores(best_run)["densities"];
  for (std::size_t i = 0; i < std::size(densities); ++i) {
    const Json group = groups.value(densities[i], Json{{"photos", 0}, {"ap50", nullptr}});
    const auto [photos, ap50] = published::table6[i];
    table += line({densities[i], text(group["photos"]), shown(group["ap50"]), text(photos), shown(ap50)});
  }
  return table;
}

std::string corruption_table(const auto& study, const char* title, std::size_t first, std::size_t end) {
  std::string table = heading(title, {"Corruption", "Severity 1", "2", "3", "Published: 1", "2", "3"});
  table += line({"none", shown(study.scores(best_run)["ap50"]), "", "", shown(published::clean), "", ""});
  for (std::size_t i = first; i < end; ++i) {
    const std::string name = corruption_names().at(i), texture = study.corruption_of(name, 1).texture_source();
    std::vector<std::string> cells{texture.empty() ? name : text(name, " (texture: ", texture, ')')};
    for (int severity = 1; severity <= 3; ++severity)
      cells.push_back(shown(study.corrupted_ap50(best_run, name, severity)));
    for (const double ap50 : published::tables7and8[i]) cells.push_back(shown(ap50));
    table += line(cells);
  }
  return table;
}

std::string figure6(const auto& study) {
  LineChart chart{"Training loss", "Step"};
  for (const auto& [name, design, mean] : published::table4) chart.lines.push_back({name, study.losses({design, 120})});
  return chart.svg();
}

template <class Backend>
void reproduce(const Options& options) {
  const Study<Backend> study(options);
  std::string tables;
  const auto add = [&](const std::string& table) {
    std::cout << table << std::flush;
    write_file(options.out / "tables.md", tables += table);
  };
  add(table4(study));
  write_file(options.out / "figure6.svg", figure6(study));
  add(table5(study));
  add(table6(study));
  add(corruption_table(study, "Table 7: ATSS under noise and blur", 0, 6));
  add(corruption_table(study, "Table 8: ATSS under weather and digital corruptions", 6, 13));
  std::cerr << "Tables and figure: " << options.out.string() << '\n';
}

}  // namespace
}  // namespace apples

int main(int argc, char** argv) try {
  apples::Options options;
  CLI::App app("The apple paper's tables, from point labels that are split by orchard row.");
  app.add_option("FOLDER", options.folder,
                 "Label files or folders named for training and validation, and one for each test row")
      ->required()
      ->check(CLI::ExistingDirectory);
  app.add_option("--out", options.out, "The folder for models, tables and the figure")->capture_default_str();
  app.add_option("--point-box", options.point_box, "The box side that stands for the paper's 120 pixels")
      ->check(CLI::Range(2, 100'000));
  app.add_flag("--quick", options.quick, "Short runs of the -mobile detectors, for a CPU");
  app.add_option("--steps", options.steps, "Training steps for each run")->check(CLI::PositiveNumber);
  app.add_option("--size", options.size, "Scale photos to this short side");
  app.add_option("--resnet", options.resnet, "Pretrained ResNet-50 weights")->check(CLI::ExistingFile);
  app.add_option("--hrnet", options.hrnet, "Pretrained HRNet-W32 weights")->check(CLI::ExistingFile);
  app.add_option("--mobilenet", options.mobilenet, "Pretrained MobileNetV3-Small weights, for --quick")
      ->check(CLI::ExistingFile);
  app.add_option("--frost-texture", options.frost_textures, "Photos of frost, instead of a drawn texture")
      ->check(CLI::ExistingPath);
  CLI11_PARSE(app, argc, argv);
  pomona::require(options.quick || (!options.resnet.empty() && !options.hrnet.empty()),
                  "the paper's recipe starts from ImageNet weights: give --resnet and --hrnet, or --quick");
#ifdef WITH_CUDA
  if (pomona::Cuda::available()) {
    apples::reproduce<pomona::Cuda>(options);
    return 0;
  }
#endif
  apples::reproduce<pomona::Cpu>(options);
  return 0;
} catch (const std::exception& error) {
  std::cerr << "apple_detection: " << error.what() << '\n';
  return 1;
}
