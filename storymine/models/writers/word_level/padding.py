"""A training batch padded to one of a few shapes, as CUDA graphs need."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from storymine.models.batch import Batch
from storymine.models.cuda_graphs import Inputs, bucket
from storymine.text.vocabulary import END, NO_CONCEPT

_MIN_CONCEPTS = 256


def pad(batch: Batch, targets: Tensor, lengths: Tensor, sampling: float, max_objects: int) -> Inputs:
    """Return the batch's tensors and the arguments of `RecurrentDecoder.padded_loss`, all padded."""
    longest = targets.shape[1]
    concepts = bucket(max(len(batch.concepts), _MIN_CONCEPTS), 1) - len(batch.concepts)
    objects = max_objects - batch.objects.shape[1]
    real = np.flatnonzero(np.arange(longest)[:, None] < lengths.numpy())
    places = torch.full((bucket(len(real), 4),), -1, pin_memory=targets.is_cuda)
    places[: len(real)] = torch.from_numpy(real)
    return batch.tensors | {
        "concepts": F.pad(batch.concepts, (0, concepts), value=NO_CONCEPT),
        "concept_mask": F.pad(batch.concept_mask, (0, concepts)),
        "concept_scores": F.pad(batch.concept_scores, (0, concepts)),
        "labels": batch.labels[:, :0],
        "objects": F.pad(batch.objects, (0, 0, 0, objects)),
        "object_mask": F.pad(batch.object_mask, (0, objects)),
        "targets": F.pad(targets, (0, bucket(longest, 4) - longest), value=END).T.contiguous(),
        "places": places.to(targets.device, non_blocking=True),
        "sampling": torch.full((), sampling, device=targets.device),
    }
