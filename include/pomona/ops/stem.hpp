// A backbone's first layers in one launch, straight from the photos' bytes. It has no gradient.
#pragma once

#include "pomona/math/stem.hpp"
#include "pomona/ops/conv.hpp"
#include "pomona/ops/photos.hpp"

namespace pomona {
namespace ops {

template <class Design>
struct Stem {
  Value<std::uint8_t> rgb;
  Value<Extent> sizes;
  ParameterId weight;
  BatchNormParameters norm;
  Value<Bf16> y;

  template <class Backend>
  void forward(Schedule<Backend>& s) const {
    const auto folded = math::NormTables<float>::in(s.data(stored_norm_tables(s, norm)), Design::outputs);
    const Buffer<Bf16> filter = s.template derive<Bf16>(
        "stem filter", {weight, norm.gamma}, Design::outputs * Design::depth, [&](Bf16* packed) {
          s.launch(math::PackStemFilter<Design>{s.parameter(weight), folded.scale, packed});
        });
    s.launch(math::Stem<Design>{rgb.shape, y.shape.extents[0], s.read(rgb), s.read(sizes), s.read(filter), folded.shift,
                                s.write(y)});
    s.count_multiply_adds(rgb.shape.strided(2).pixels() * s.parameters()[weight].size());
  }
};

}  // namespace ops

/// Offers the fused op in place of the layers between `image` and `y`, where it computes the same.
template <class Design, class G>
void offer_stem(Tensor<G> image, ParameterId weight, const BatchNormParameters& norm, Tensor<G> y) {
  G& graph = *image.graph;
  const auto* photos = graph.template producer<ops::NormalizePixels<Bf16, float>>(image);
  const bool fits = y.shape.channels == Design::outputs && image.shape.extents[0].width % math::stem_run == 0;
  if (!photos || !fits || graph.updates(norm.mean)) return;
  graph.offer({photos->rgb.id, photos->sizes.id}, y, ops::Stem<Design>{photos->rgb, photos->sizes, weight, norm, y});
}

}  // namespace pomona
