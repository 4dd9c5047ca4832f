<?php

// Symfony's tag-aware cache on phpredis. Its scripts rename and scan keys that they derive from tags.

declare(strict_types=1);

use Symfony\Component\Cache\Adapter\RedisAdapter;
use Symfony\Component\Cache\Adapter\RedisTagAwareAdapter;
use Symfony\Component\Cache\Adapter\TagAwareAdapter;
use Symfony\Contracts\Cache\ItemInterface;

require 'Symfony/Component/Cache/autoload.php';

$check = function (mixed $actual, mixed $expected): void {
    if ($actual !== $expected) {
        throw new RuntimeException(sprintf('got %s instead of %s', json_encode($actual), json_encode($expected)));
    }
};

$redis = RedisAdapter::createConnection(getenv('APP_REDIS_URL'));
$caches = [new RedisTagAwareAdapter($redis, 'shop'), new TagAwareAdapter(new RedisAdapter($redis, 'blog'), null, 0)];

foreach ($caches as $cache) {
    $fetch = fn (string $key, string $tag, string $fresh) => $cache->get(
        $key,
        function (ItemInterface $item) use ($tag, $fresh): string {
            $item->tag($tag)->expiresAfter(600);
            return $fresh;
        },
        0
    );

    $check([$fetch('product.1', 'books', 'old'), $fetch('product.2', 'toys', 'old')], ['old', 'old']);
    $check($fetch('product.1', 'books', 'new'), 'old');

    $check($cache->invalidateTags(['books']), true);
    $check([$fetch('product.1', 'books', 'new'), $fetch('product.2', 'toys', 'new')], ['new', 'old']);

    $check($cache->delete('product.2'), true);
    $check($cache->hasItem('product.2'), false);

    $check($cache->clear(), true);
    $check($cache->hasItem('product.1'), false);
}

$check($redis->keys('*'), []);
echo "passed\n";
