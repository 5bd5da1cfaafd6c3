from django import template

from advisor.engine.answer import Option
from advisor.engine.commands import sbatch_script, srun_line
from advisor.engine.need import Need

register = template.Library()


@register.filter
def srun(option: Option, need: Need) -> str:
    return srun_line(option.args, need.x11)


@register.filter
def sbatch(option: Option) -> str:
    return sbatch_script(option.args)
