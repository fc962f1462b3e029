package io.farwire.internal.transport.rdma.device.verbs;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class SendListsTest {
    private final SendLists lists = new SendLists(new SendLists.Layout(4, 128));

    private List<SendLists.Entry> claim(int count) {
        return Stream.generate(lists::claimAny).limit(count).toList();
    }

    @Test
    void noListIsClaimedTwiceAtOnce() {
        List<SendLists.Entry> claimed = claim(5);

        assertThat(claimed).doesNotHaveDuplicates().contains(lists.first()).noneMatch(SendLists.Entry::tryClaim);
    }

    @Test
    void thereAreOnlyAsManyAsWereInUseAtOnce() {
        List<SendLists.Entry> claimed = claim(5);
        claimed.forEach(SendLists.Entry::release);

        assertThat(claim(5)).containsExactlyInAnyOrderElementsOf(claimed);
    }
}
