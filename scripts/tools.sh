# shellcheck shell=bash
# Installs what ./test and ./bench need. The lab installs its own.

debian_packages=(maven git gcc libc6-dev shellcheck iproute2 nftables openssl tcpdump rsync
  libibverbs-dev librdmacm-dev ibverbs-providers ibverbs-utils rdmacm-utils)
[[ $(uname -m) == aarch64 ]] || debian_packages+=(gcc-aarch64-linux-gnu libc6-dev-arm64-cross)

install_packages() {
  local package missing=() as_root=()
  type -P dpkg-query >/dev/null || return 0
  for package in "${debian_packages[@]}"; do
    # These three are often installed by other means.
    case $package in
      maven) type -P mvn >/dev/null && continue ;;
      git | shellcheck) type -P "$package" >/dev/null && continue ;;
    esac
    [[ $(dpkg-query -Wf '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0
  if ((EUID != 0)); then
    as_root=(sudo -n)
    if ! sudo -n true 2>/dev/null; then
      echo "The tests need more packages. As root, run: apt-get install ${missing[*]}" >&2
      return 1
    fi
  fi
  echo "Installing ${missing[*]}"
  "${as_root[@]}" apt-get update -qq &&
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
      apt-get -o DPkg::Lock::Timeout=300 install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

install_jdk() {
  find_java javac && return
  if type -P micromamba >/dev/null; then
    echo "Installing a JDK 25 in ${private_jdk:?}"
    micromamba create --quiet --yes --prefix "$private_jdk" --override-channels --channel conda-forge 'openjdk=25' || return
  fi
  require_java javac
}

has_rdma_device() {
  PATH=$PATH:/usr/sbin rdma link show 2>/dev/null | grep 'state ACTIVE .*netdev' >/dev/null
}
