package jsonshape

import "testing"

func TestOf(t *testing.T) {
	for text, want := range map[string]Shape{
		`1`:                     {1, 1, 0},
		`[1, [2, 3], 4]`:        {6, 3, 2},
		`{"a": {"b": 1}}`:       {5, 1, 2},
		`["[,{:", "\"[", "\\"]`: {4, 3, 1},
		`["\\", [0]]`:           {4, 2, 2},
		`"\`:                    {1, 1, 0},
	} {
		if got := Of([]byte(text)); got != want {
			t.Errorf("%s: got %+v, want %+v", text, got, want)
		}
	}
}
