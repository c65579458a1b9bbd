"""Gives mmdetection's samplers pomona's random draws. All of their other logic stays as it is."""

import inspect
from typing import Any

import numpy as np
import torch
from formulas import mix
from mmcv.ops import batched_nms
from mmdet.models.dense_heads import rpn_head
from mmdet.models.task_modules.prior_generators import anchor_inside_flags
from mmdet.models.task_modules.samplers import BaseSampler, RandomSampler
from torch import Tensor, nn


class Injection:
    """Follows each proposal back to its anchor, because pomona's draws are keyed by anchor."""

    def __init__(self, model: nn.Module) -> None:
        heads = model.roi_head.bbox_sampler
        self.samplers = [model.rpn_head.sampler, *(heads if isinstance(heads, list) else [heads])]
        for sampler in self.samplers:
            if hasattr(sampler.neg_sampler, "floor_thr"):
                sampler.neg_sampler.floor_thr = 0  # What it turns into on first use.
        self.anchors: list[Tensor] = []
        self.calls = [0] * len(self.samplers)
        self.head = model.rpn_head
        self.anchor_ids: list[Tensor] = []
        self.balanced_draws = 0

    def __enter__(self) -> "Injection":
        self.saved = BaseSampler.sample, RandomSampler.random_choice
        BaseSampler.sample = lambda sampler, *args, **kwargs: self.sample(sampler, *args)
        RandomSampler.random_choice = lambda _, gallery, count: self.choose(gallery, count)
        propose, targets = self.head._predict_by_feat_single, self.head._get_targets_single
        self.head._predict_by_feat_single = lambda **inputs: self.trace(propose(**inputs), **inputs)
        self.head._get_targets_single = lambda *args, **kwargs: self.note_valid(*args) or targets(*args, **kwargs)
        return self

    def __exit__(self, *_: object) -> None:
        BaseSampler.sample, RandomSampler.random_choice = self.saved

    def note_valid(self, anchors: Tensor, valid: Tensor, _objects: object, meta: dict[str, Any], *_: object) -> None:
        inside = anchor_inside_flags(anchors, valid, meta["img_shape"], self.head.train_cfg["allowed_border"])
        self.anchor_ids.append(inside.nonzero()[:, 0])

    def trace(self, proposals: object, **inputs: object) -> object:
        logits = torch.cat([level.permute(1, 2, 0).flatten() for level in inputs["cls_score_list"]])
        deltas = torch.cat([level.permute(1, 2, 0).reshape(-1, 4) for level in inputs["bbox_pred_list"]])
        boxes = self.head.bbox_coder.decode(torch.cat(inputs["mlvl_priors"]), deltas, inputs["img_meta"]["img_shape"])
        every = torch.cat([boxes, 1000 * logits.sigmoid()[:, None]], 1).double()
        kept = torch.cat([proposals.bboxes, 1000 * proposals.scores[:, None]], 1).double()
        self.anchors.append(torch.cdist(kept, every).argmin(1))
        proposals.bboxes = proposals.bboxes.float()
        return proposals

    def sample(self, sampler: BaseSampler, assigned: object, priors: object, objects: object, *_: object) -> object:
        self.stream = self.samplers.index(sampler)
        self.image = self.calls[self.stream]
        self.calls[self.stream] += 1
        stand_ins = -1 - torch.arange(len(objects))
        self.ids = torch.cat([stand_ins, self.anchors[self.image]]) if self.stream else self.anchor_ids[self.image]
        result = self.saved[0](sampler, assigned, priors, objects)
        if self.stream:
            chosen = self.ids[torch.cat([result.pos_inds, result.neg_inds])]
            self.anchors[self.image] = chosen[chosen >= 0]
        return result

    def choose(self, gallery: object, count: int) -> object:
        caller = inspect.stack(0)[2]
        line = inspect.getframeinfo(caller.frame).code_context[0]
        within_group = "num_per_gt" in line or "tmp_inds" in line
        self.balanced_draws += within_group
        indices = np.array(sorted(int(i) for i in gallery))
        if "extra_inds" in line and "instance_balanced" in caller.filename:
            # It means to leave out those already taken, but compares tensors by identity.
            indices = np.setdiff1d(indices, caller.frame.f_locals["sampled_inds"].numpy())
        key = mix(mix(np.array([2 * self.stream + (not within_group)], np.uint64)) + np.uint64(self.image))
        draws = mix(key + self.ids[indices].numpy().astype(np.uint32)) >> np.uint64(42)
        chosen = indices[np.argsort(-draws.astype(np.int64), kind="stable")[:count]]
        return torch.from_numpy(chosen) if isinstance(gallery, Tensor) else chosen


def nms_in_float(boxes: Tensor, scores: Tensor, *args: object) -> tuple[Tensor, Tensor]:
    """Boxes are float in pomona too, and mmdetection's assigners take nothing else."""
    return batched_nms(boxes.float(), scores.float(), *args)


rpn_head.batched_nms = nms_in_float
