// HRNet (Sun et al., 2019): branches at four resolutions run side by side, and exchange what they know after every few
// blocks. The tensor names are those of mmdetection and timm.
#pragma once

#include "pomona/layers/resnet.hpp"
#include "pomona/ops/nearest.hpp"

namespace pomona {

/// Residual blocks on each branch. Then each branch becomes the sum of all, brought to its size and width.
class HrModule {
 public:
  HrModule(const Scope& scope, int branches, int width, int blocks) : blocks_(branches), paths_(branches) {
    for (int to = 0; to < branches; ++to) {
      const int own = width << to;
      for (int block = 0; block < blocks; ++block) {
        blocks_[to].emplace_back(scope / "branches" / to / block, ResidualBlock::Options{own, own, own, 1, false});
      }
      for (int from = 0; from < branches; ++from) {
        const Scope fuse = scope / "fuse_layers" / to / from;
        const int other = width << from;
        std::vector<ConvNorm>& path = paths_[to].emplace_back();
        if (from > to) path.emplace_back(fuse / 0, fuse / 1, ConvOptions{other, own, 1});
        for (int step = 0; step < to - from; ++step) {
          path.emplace_back(fuse / step / 0, fuse / step / 1,
                            ConvOptions{other, step + 1 == to - from ? own : other, 3, 2});
        }
      }
    }
  }

  template <class G>
  std::vector<Tensor<G>> operator()(std::vector<Tensor<G>> maps) const {
    for (std::size_t i = 0; i < maps.size(); ++i) {
      for (const ResidualBlock& block : blocks_[i]) maps[i] = block(maps[i]);
    }
    std::vector<Tensor<G>> fused;
    for (std::size_t to = 0; to < maps.size(); ++to) {
      Tensor<G> sum = maps[to];
      for (std::size_t from = to + 1; from < maps.size(); ++from)
        sum = upsample_add(sum, run_path(paths_[to][from], maps[from]));
      for (std::size_t from = 0; from < to; ++from) sum = run_path(paths_[to][from], maps[from]) + sum;
      fused.push_back(relu(sum));
    }
    return fused;
  }

 private:
  std::vector<std::vector<ResidualBlock>> blocks_;
  std::vector<std::vector<std::vector<ConvNorm>>> paths_;  ///< [to][from]
};

class HrNet {
 public:
  static std::string kind() { return "hrnet"; }

  struct Config {
    /// Of the finest branch. Each further one is twice as wide.
    int width = 18;
    int stem_width = 64;
    /// In the first stage, and on each branch of a module.
    int blocks = 4;
    /// In stages 2, 3 and 4.
    std::array<int, 3> modules = {1, 4, 3};

    void fields(auto&& visit) {
      visit("width", width);
      visit("stem_width", stem_width);
      visit("blocks", blocks);
      visit("modules", modules);
    }
  };

  HrNet(const Scope& scope, const Config& config)
      : width_(checked_width(scope, "width", config.width)),
        stem_(scope / "conv1", scope / "bn1", checked_width(scope, "stem_width", config.stem_width)),
        second_conv_(scope / "conv2", scope / "bn2", {config.stem_width, config.stem_width, 3, 2}) {
    const int stem = config.stem_width;
    for (const int count : {config.blocks, config.modules[0], config.modules[1], config.modules[2]}) {
      require(count >= 1 && count <= 16, scope.name(), ": blocks and modules come 1 to 16 at a time, not ", count);
    }
    for (int block = 0; block < config.blocks; ++block) {
      first_stage_.emplace_back(scope / "layer1" / block,
                                ResidualBlock::Options{block == 0 ? stem : 4 * stem, stem, 4 * stem, 1, true});
    }
    new_branches_.emplace_back(scope / "transition1.0.0", scope / "transition1.0.1", ConvOptions{4 * stem, width_, 3});
    for (int branch = 1; branch < 4; ++branch) {
      const Scope transition = scope / text("transition", branch) / branch / 0;
      new_branches_.emplace_back(transition / 0, transition / 1,
                                 ConvOptions{branch == 1 ? 4 * stem : width_ << (branch - 1), width_ << branch, 3, 2});
      for (int module = 0; module < config.modules[branch - 1]; ++module) {
        stages_[branch].emplace_back(scope / text("stage", branch + 1) / module, branch + 1, width_, config.blocks);
      }
    }
  }

  template <class G>
  PerStage<Tensor<G>> operator()(Tensor<G> image) const {
    Tensor<G> coarsest = relu(second_conv_(stem_(image)));
    for (const ResidualBlock& block : first_stage_) coarsest = block(coarsest);
    std::vector<Tensor<G>> maps;
    for (int branch = 0; branch < 4; ++branch) {
      maps.push_back(relu(new_branches_[branch](coarsest)));
      for (const HrModule& module : stages_[branch]) maps = module(maps);
      if (branch > 0) coarsest = maps.back();
    }
    return {maps[0], maps[1], maps[2], maps[3]};
  }

  PerStage<int> channels() const { return {width_, 2 * width_, 4 * width_, 8 * width_}; }

  /// mmdetection freezes none of it.
  static std::vector<std::string> early_layers() { return {}; }

 private:
  int width_;
  Stem<math::HrNetStem> stem_;
  ConvNorm second_conv_;
  std::vector<ResidualBlock> first_stage_;
  std::vector<ConvNorm> new_branches_;
  PerStage<std::vector<HrModule>> stages_;
};

}  // namespace pomona
