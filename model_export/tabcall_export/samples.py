"""Two unrelated conversations: one to calibrate an export, and one to check it.

They are written in ChatML. For a model with other control tokens that is ordinary text, which serves as well.
"""

CALIBRATION = """\
<|im_start|>system
You work at a library's front desk. Call a function when one helps.
<tools>
{"type": "function", "function": {"name": "find_book", "description": "Search the catalogue.", "parameters": \
{"type": "object", "properties": {"title": {"type": "string"}, "year": {"type": "integer"}}, \
"required": ["title"]}}}
</tools><|im_end|>
<|im_start|>user
Do you have "Tides of the North Sea", the 1987 edition? Merci d'avance, 谢谢!<|im_end|>
<|im_start|>assistant
<tool_call>
{"name": "find_book", "arguments": {"title": "Tides of the North Sea", "year": 1987}}
</tool_call><|im_end|>
<|im_start|>user
<tool_response>
{"shelf": "B-42", "copies": 3, "due": "2031-06-05", "fine": 0.25}
</tool_response><|im_end|>
<|im_start|>assistant
Yes, there are three copies on shelf B-42. Late returns cost $0.25 a day.<|im_end|>
<|im_start|>user
Why are there two tides a day? And show me how to total my fines in Python.<|im_end|>
<|im_start|>assistant
The Moon pulls hardest on the water nearest to it and least on the far side, so the ocean has two bulges, \
and the turning Earth carries every coast through both.

```python
def total(days_late: list[int]) -> float:
    return sum(0.25 * days for days in days_late)
```<|im_end|>
"""

CHECK = """\
<|im_start|>system
You are a travel assistant with access to these tools:
<tools>
{"name": "convert_currency", "description": "Convert an amount of money.", "parameters": {"type": "object", \
"properties": {"amount": {"type": "number"}, "to": {"enum": ["EUR", "JPY", "USD"]}}}}
</tools><|im_end|>
<|im_start|>user
My hotel in Kyoto costs 184.50 dollars a night. How much is that in yen?<|im_end|>
<|im_start|>assistant
<tool_call>
{"name": "convert_currency", "arguments": {"amount": 184.5, "to": "JPY"}}
</tool_call><|im_end|>
<|im_start|>user
<tool_response>
27306
</tool_response><|im_end|>
<|im_start|>assistant
That is about 27,306 yen a night. Many small restaurants take only cash, so carry some with you.<|im_end|>
<|im_start|>user
Thanks! What should I pack for April?<|im_end|>
<|im_start|>assistant
Days are mild and evenings are cool, so bring a light jacket, an umbrella and comfortable shoes.<|im_end|>
"""
