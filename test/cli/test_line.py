from marble_line import __version__
from marble_line.cli.line import answers_to
from marble_line.line.messages import Question


def test_each_choice_is_a_whole_command_to_the_line_that_asked():
    question = Question("slab_found", "AB-000007", "Where is it?", ("placed", "removed"))
    command = "marble-line operate slab_found --namespace east --subject AB-000007 --value"
    assert list(answers_to(question, "east")) == [f"{command} placed", f"{command} removed"]


def test_a_count_is_left_for_the_operator_to_give():
    (command,) = answers_to(Question("belt_cleared", "", "How many?", expected=3), "")
    assert command.partition("#")[0].split()[2:] == ["belt_cleared", "--value", "COUNT"]


def test_the_version_is_printed(marble_line):
    done = marble_line("--version")
    assert (done.returncode, done.stdout) == (0, f"marble-line {__version__}\n")
