import pytest

from rocwise.core.errors import InputError
from rocwise.options.typed import read_number
from rocwise.web.fields import read_fields
from rocwise.web.forms import FORMS, READING


@pytest.mark.parametrize(
    ("entry", "whole", "number"),
    [
        (" 0.95 ", False, 0.95),
        ("0,95", False, 0.95),
        ("0,889", False, 0.889),
        ("97.3 %", False, 0.973),
        ("−0.2", False, -0.2),
        ("1,200", True, 1200),
        ("1e3", True, 1000),
    ],
)
def test_numbers_are_read_as_people_type_them(entry, whole, number):
    assert read_number("x", entry, whole=whole) == number


@pytest.mark.parametrize(
    ("entry", "whole", "message"),
    [
        ("1,200", False, "could be 1200 or 1.200"),
        ("1.000", True, "unclear as a count"),
        ("0.7,0.8", False, "not a number"),
        ("high", False, "not a number"),
    ],
)
def test_an_unclear_number_is_refused(entry, whole, message):
    with pytest.raises(InputError, match=message) as caught:
        read_number("x", entry, whole=whole)
    assert caught.value.option == "x"


@pytest.mark.parametrize("entry", ["999; -1;not done", "999,-1, not done", "999 -1; not done;"])
def test_codes_are_split_however_they_were_listed(entry):
    codes = read_fields(READING, {"missing_code": entry}, None)
    assert codes == {"missing_code": ["999", "-1", "not done"]}


@pytest.mark.parametrize("entry", ["0.1; 0.2", "0.1,0.2", "0,1 0,2", "0,1; 0,2", "10%, 20%"])
def test_numbers_are_split_however_they_were_listed(entry):
    fields = [each for each in FORMS["risk"].fields if each.name == "thresholds"]
    assert read_fields(fields, {"thresholds": entry}, None) == {"thresholds": (0.1, 0.2)}


def horizons(entry):
    fields = [each for each in FORMS["survival"].fields if each.name == "horizons"]
    return read_fields(fields, {"horizons": entry}, None)["horizons"]


@pytest.mark.parametrize(
    "entry", ["5,10", "5,10;", "5,10, 20", "1 5,10", "365,730", "1 825", "1.825,5", "0,5,1"]
)
def test_a_list_that_reads_two_ways_is_refused(entry):
    with pytest.raises(InputError, match="could be one number or several"):
        horizons(entry)


@pytest.mark.parametrize(
    ("entry", "numbers"),
    [
        ("5, 10", (5, 10)),
        ("5 10", (5, 10)),
        ("1,3,5", (1, 3, 5)),
        ("0.5,1", (0.5, 1)),
        ("0,5", (0.5,)),
        ("2,5; 10", (2.5, 10)),
        ("365; 730", (365, 730)),
    ],
)
def test_a_list_that_reads_one_way_is_taken(entry, numbers):
    assert horizons(entry) == numbers


def test_codes_that_could_be_one_number_are_refused():
    with pytest.raises(InputError, match="Separate values with ;"):
        read_fields(READING, {"missing_code": "99,999"}, None)


def test_a_time_typed_with_its_unit_is_told_to_drop_it():
    with pytest.raises(InputError, match="number alone, in the unit of the data"):
        read_number("horizons", "2 years")
