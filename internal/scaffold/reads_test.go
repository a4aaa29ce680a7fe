package scaffold

import (
	"strings"
	"testing"
)

func TestLooksLikeRead(t *testing.T) {
	for want, names := range map[bool]string{
		true: `get_order getOrder GetHTTPStatus list search-flights find_user_id_by_email look_up_account crm_get_contact crm.searchContacts
			mcp__deploy__list_runs get_refund_status get_settings web_search search_and_read_pages`,
		false: `get_or_create_user findAndReplace fetch_and_archive flush_and_get_log mark_as_read add_to_list empty_list refund_search_fee
			mcp__search__index_page cancel_order think target_user listen get_set_token _ 注文`,
	} {
		for name := range strings.FieldsSeq(names) {
			if LooksLikeRead(name) != want {
				t.Errorf("LooksLikeRead(%q) is %t", name, !want)
			}
		}
	}
}
