import kernelproof as kp
import torch
from transformers import AutoModelForCausalLM

model = AutoModelForCausalLM.from_pretrained("distilbert/distilgpt2")
run = kp.bench(
    {"eager": model, "compiled": torch.compile(model)},
    inputs=lambda: {"input_ids": torch.randint(50257, (1, 32))},
    reference=model,
)
print(run)
