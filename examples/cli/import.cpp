// `import`.
#include "import.hpp"
#include "models.hpp"
#include "pomona/data/dataset.hpp"

namespace cli {

using namespace pomona;

Outcome import_weights(const ImportArguments& arguments) {
  std::error_code ignored;
  require(!equivalent(arguments.file, arguments.out, ignored), "--out would overwrite ", arguments.file.string());
  DetectorNet net = import_model(arguments.model, arguments.file);
  std::vector<std::string>& classes = net.settings.classes;
  if (!arguments.classes.empty()) {
    require(arguments.classes.size() == classes.size(), arguments.file.string(), " has ", classes.size(),
            " classes, but --classes names ", arguments.classes.size());
    classes = arguments.classes;
  }
  save_model(net, arguments.out);
  return {{{"model", arguments.out.string()}, {"classes", classes}},
          text("Imported ", arguments.model, " (", comma_separated(classes), ") to ", arguments.out.string(), '\n')};
}

}  // namespace cli
