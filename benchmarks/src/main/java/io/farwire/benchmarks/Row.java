package io.farwire.benchmarks;

import java.util.List;

/**
 * One line of the table.
 *
 * @param peers the ratio is against whichever of them does best; with none, the figure stands alone
 * @param target in words
 */
public record Row(String work, Figure figure, Contender ours, List<Contender> peers, String target) {
    public Row(String work, Figure figure, String target, Contender ours, Contender... peers) {
        this(work, figure, ours, List.of(peers), target);
    }
}
