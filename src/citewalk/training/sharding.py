"""Spreads a network's weights over the processes, with Accelerate's FSDP2."""

from collections.abc import Iterator
from copy import deepcopy
from typing import Any

import torch
from accelerate import Accelerator, DistributedType, FullyShardedDataParallelPlugin
from accelerate.utils import fsdp2_prepare_model
from torch import Tensor
from torch.distributed.fsdp import FSDPModule, MixedPrecisionPolicy
from torch.distributed.tensor import DTensor

from citewalk.training.processes import processes, uses_bf16
from citewalk.training.recipe import Weights


def is_sharded(settings: Weights) -> bool:
    return settings.sharded and processes().num_processes > 1


def turn_on_fsdp(accelerator: Accelerator, settings: Weights) -> None:
    """Accelerate does this by itself on GPUs alone. This way CPUs run the very same code."""
    halved = MixedPrecisionPolicy(torch.bfloat16, reduce_dtype=torch.float32)
    accelerator.state.distributed_type = DistributedType.FSDP
    accelerator.state.fsdp_plugin = FullyShardedDataParallelPlugin(
        fsdp_version=2,
        auto_wrap_policy="transformer_based_wrap",
        state_dict_type="SHARDED_STATE_DICT",
        mixed_precision_policy=halved if uses_bf16(settings) else None,
        reshard_after_forward=True,
        cpu_ram_efficient_loading=False,
    )


def shard(network: Any, accelerator: Accelerator, settings: Weights) -> Any:
    """In place, and block by block onto the device, which never holds all of it."""
    turn_on_fsdp(accelerator, settings)  # a plugin remembers the blocks of its first model
    return fsdp2_prepare_model(accelerator, network)


def learnt(network: Any) -> dict[str, Tensor]:
    """The weights that learn, or this process's shards of them."""
    for module in network.modules():
        if isinstance(module, FSDPModule):
            module.reshard()  # a forward pass leaves some whole
    return {name: weight for name, weight in network.named_parameters() if weight.requires_grad}


def whole(tensor: Tensor) -> Tensor:
    """Every process must ask, and in the same order."""
    return tensor.full_tensor() if isinstance(tensor, DTensor) else tensor


def gathered(network: Any) -> Iterator[tuple[str, Tensor]]:
    return ((name, whole(weight.detach())) for name, weight in learnt(network).items())


def frozen_copy(network: Any, settings: Weights) -> Any:
    """Whole on this process's device, so it can be used without waiting for the others."""
    copy = deepcopy(network).requires_grad_(False).eval()
    for weight in copy.parameters() if uses_bf16(settings) else ():
        weight.data = weight.data.bfloat16()  # not the buffers: positions need all their bits
    return copy.to(processes().device)
